#include "model/discovery/probe.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/api/failure.hpp"
#include "model/api/quirks.hpp"

namespace galley::model {
namespace {

constexpr auto probe_timeout = std::chrono::seconds(10);
constexpr size_t body_limit = size_t{16} << 20;
/// Ollama's own default can be 4096, of which the tools and the system prompt take half.
constexpr std::int64_t least_ollama_context = 32'768;

Thinking thinking_in(const Json& entry) {
  const Json& types = member(entry, "capabilities", "thinking", "types");
  if (types.is_null() || member(types, "adaptive", "supported") == true) return Thinking::adaptive;
  return member(types, "enabled", "supported") == true ? Thinking::budgeted : Thinking::none;
}

ModelInfo model_info_in(const Json& entry) {
  ModelInfo info{.name = text_in(entry, "id"),
                 .max_tokens = count_in(entry, "max_tokens"),
                 .thinking = thinking_in(entry)};
  for (const char* key : {"max_input_tokens", "max_model_len", "context_length",
                          "max_context_length", "context_window"}) {
    if (info.context == 0) info.context = count_in(entry, key);
  }
  return info;
}

ModelInfo* find_model(std::vector<ModelInfo>& models, const std::string& name) {
  // Ollama adds a tag to a short name, and Anthropic a date.
  const auto is_meant = [&](const ModelInfo& model) {
    return model.name == name + ":latest" || model.name.starts_with(name + "-20");
  };
  auto found = std::ranges::find(models, name, &ModelInfo::name);
  if (found == models.end()) found = std::ranges::find_if(models, is_meant);
  return found != models.end() ? &*found : nullptr;
}

void mark_loaded(ServerInfo& server, const std::string& name, std::int64_t context) {
  ModelInfo* model = find_model(server.models, name);
  if (model == nullptr) return;
  model->is_loaded = true;
  model->context = context;
}

bool predates_truncate_option(const std::string& version) {
  // A build from source calls itself 0.0.0.
  const auto minor = parse_count(version.substr(2, version.find('.', 2) - 2));
  return version.starts_with("0.") && minor > 0 && minor < 13;
}

/// The `num_ctx` of a Modelfile, or 0.
std::int64_t own_context(const std::string& parameters) {
  for (const std::string_view line : split_lines(parameters)) {
    const auto [name, value] = split_first_word(trim(line));
    if (name == "num_ctx") return static_cast<std::int32_t>(parse_count(value).value_or(0));
  }
  return 0;
}

}  // namespace

http::Request request_to(const config::Model& model, std::string url, std::string body) {
  http::Request request{.url = std::move(url), .body = std::move(body)};
  // An empty Expect stops libcurl from waiting for a 100 Continue.
  if (!request.body.empty()) request.headers = {"Content-Type: application/json", "Expect:"};
  const bool is_anthropic = model.api == config::Api::anthropic;
  if (is_anthropic) request.headers.emplace_back("anthropic-version: 2026-10-21");
  if (!model.api_key.empty())
    request.headers.push_back((is_anthropic ? "x-api-key: " : "Authorization: Bearer ") +
                              model.api_key);
  return request;
}

std::string Probe::fetch(const std::string& url, const std::string& body) {
  http::Request request = request_to(model_, url, body);
  request.timeout = probe_timeout;
  std::string answer;
  const auto sink = [&](std::string_view piece) {
    answer += piece;
    return answer.size() < body_limit;
  };
  last_ = http_.send(request, sink, stop_);
  return answer;
}

void Probe::require_access() {
  fetch(model_.base_url + "/models");
  if (last_.status == 0 || last_.status == 401) throw diagnose(last_, model_, "");
}

ServerInfo Probe::server_info() {
  const char* query = model_.api == config::Api::anthropic ? "?limit=1000" : "";
  const Json listing = parse_or_null(fetch(model_.base_url + "/models" + query));
  const bool is_busy = last_.status == 429 || last_.status == 502 || last_.status == 503;
  ServerInfo server{.was_reached = last_.status != 0, .is_final = last_.status != 0 && !is_busy};
  if (!listing.contains("data")) {
    server.failure = server.was_reached ? fmt::format("no list of models (HTTP {})", last_.status)
                                        : last_.transport_error;
  }
  for (const Json& entry : list_in(listing, "data")) {
    if (text_in(entry, "owned_by") == "llamacpp") server.kind = ServerKind::llama_cpp;
    ModelInfo info = model_info_in(entry);
    if (!info.name.empty() && !mentions(info.name, {"embed"}))
      server.models.push_back(std::move(info));
  }
  // Ollama and LM Studio both give a list.
  if (!server.failure.empty() || is_known_host(http::host_of(model_.base_url))) return server;
  if (server.kind == ServerKind::other) detect_ollama(server);
  if (server.kind == ServerKind::other) detect_lm_studio(server);
  server.was_reached = !stop_.stop_requested();
  return server;
}

void Probe::detect_ollama(ServerInfo& server) {
  const std::string root = without_v1(model_.base_url);
  const std::string version = text_in(parse_or_null(fetch(root + "/api/version")), "version");
  if (version.size() < 3) return;
  // Other programs have a version there too.
  const Json running = parse_or_null(fetch(root + "/api/ps"));
  if (!running.contains("models")) return;
  server.kind = ServerKind::ollama;
  server.always_truncates = predates_truncate_option(version);
  for (const Json& entry : list_in(running, "models")) {
    mark_loaded(server, text_in(entry, "name"), count_in(entry, "context_length"));
  }
}

void Probe::detect_lm_studio(ServerInfo& server) {
  const Json listing = parse_or_null(fetch(without_v1(model_.base_url) + "/api/v1/models"));
  for (const Json& entry : list_in(listing, "models")) {
    if (entry.contains("loaded_instances")) server.kind = ServerKind::lm_studio;
    for (const Json& instance : list_in(entry, "loaded_instances")) {
      mark_loaded(server, text_in(instance, "id"), count_in(instance, "config", "context_length"));
    }
  }
}

ModelInfo Probe::model_info(const std::string& name, const ServerInfo& server) {
  std::vector<ModelInfo> models = server.models;
  const ModelInfo* listed = find_model(models, name);
  ModelInfo info = listed != nullptr ? *listed : ModelInfo{.name = name};
  if (server.kind == ServerKind::ollama) ask_ollama(info);
  if (server.kind == ServerKind::llama_cpp) ask_llama_cpp(info);
  return info;
}

/// The context is the one that Galley will ask for.
void Probe::ask_ollama(ModelInfo& info) {
  const Json shown = parse_or_null(
      fetch(without_v1(model_.base_url) + "/api/show", dump_json({{"model", info.name}})));
  const Json& abilities = list_in(shown, "capabilities");
  info.calls_tools =
      abilities.empty() || std::count(abilities.begin(), abilities.end(), "tools") > 0;
  info.sees_images =
      abilities.empty() || std::count(abilities.begin(), abilities.end(), "vision") > 0;
  const std::int64_t own = own_context(text_in(shown, "parameters"));
  info.context = own > 0 ? own : std::max(info.context, least_ollama_context);
  if (model_.context != 0) info.context = model_.context;
  const Json& details = member(shown, "model_info");
  const std::int64_t most =
      count_in(details, text_in(details, "general.architecture") + ".context_length");
  if (most != 0) info.context = std::min(info.context, most);
}

void Probe::ask_llama_cpp(ModelInfo& info) {
  // A server with several models needs the name, and one with a single model ignores it.
  const Json properties =
      parse_or_null(fetch(without_v1(model_.base_url) + "/props?model=" + url_encoded(info.name)));
  info.context = count_in(properties, "default_generation_settings", "n_ctx");
  // With such a template it drops the tools and the calls from a request, and reports nothing.
  info.calls_tools = member(properties, "chat_template_caps", "supports_tools") != false;
}

}  // namespace galley::model
