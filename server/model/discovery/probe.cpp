#include "model/discovery/probe.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/api/failure.hpp"
#include "model/api/quirks.hpp"
#include "model/catalog/catalog.hpp"
#include "model/endpoint/endpoint.hpp"
#include "model/endpoint/key_command.hpp"

namespace galley::model {
namespace {

constexpr auto load_timeout = std::chrono::minutes(10);
constexpr size_t body_limit = size_t{16} << 20;
/// Ollama's and LM Studio's own defaults can be 4096, which the tools and the system prompt fill.
constexpr std::int64_t least_local_context = 32'768;
constexpr std::int64_t least_workable_context = 16'384;

constexpr std::string_view old_ollama_warning =
    "This Ollama is older than 0.13, and may drop the start of a request that is too long. "
    "Galley can only estimate when that is. Update Ollama.";
constexpr std::string_view small_context_warning =
    "LM Studio has loaded this model with too small a context for most tasks. Eject it there, so "
    "that Galley loads it with a larger one, or load it with 32768 tokens or more.";

Thinking thinking_in(const Json& entry) {
  const Json& types = member(entry, "capabilities", "thinking", "types");
  if (types.is_null() || member(types, "adaptive", "supported") == true) return Thinking::adaptive;
  return member(types, "enabled", "supported") == true ? Thinking::budgeted : Thinking::none;
}

ModelInfo model_info_in(const Json& entry) {
  ModelInfo info{.name = text_in(entry, "id"),
                 .max_tokens = count_in(entry, "max_tokens"),
                 .thinking = thinking_in(entry),
                 .is_loaded = text_in(entry, "status", "value") == "loaded"};
  for (const char* key : {"max_input_tokens", "max_model_len", "context_length",
                          "max_context_length", "context_window"}) {
    if (info.context == 0) info.context = count_in(entry, key);
  }
  return info;
}

/// llama.cpp and OpenRouter also list models that only speak, draw or classify.
bool writes_text(const Json& entry) {
  const Json& outputs = list_in(entry, "architecture", "output_modalities");
  return outputs.empty() || std::count(outputs.begin(), outputs.end(), "text") > 0;
}

ModelInfo* find_model(std::vector<ModelInfo>& models, const std::string& name) {
  // Ollama adds a tag to a short name, and Anthropic a date.
  const auto is_meant = [&](const ModelInfo& model) {
    return model.name == name + ":latest" || is_dated_name(model.name, name);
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

/// Ollama sends a model with such a tag to its cloud, whether or not it has been pulled.
bool has_cloud_tag(const std::string& name) {
  const size_t colon = name.rfind(':');
  const std::string tag = colon == std::string::npos ? "" : lower_case(name.substr(colon + 1));
  return tag == "cloud" || tag.ends_with("-cloud");
}

/// A copy of a cloud model can have any name, so only these fields give it away.
bool is_remote_in_ollama(const Json& entry) {
  return !text_in(entry, "remote_host").empty() || !text_in(entry, "remote_model").empty();
}

/// Older versions of Ollama list no capabilities.
bool is_capable_of(const Json& entry, const char* ability) {
  const Json& abilities = list_in(entry, "capabilities");
  return abilities.empty() || std::count(abilities.begin(), abilities.end(), ability) > 0;
}

void remove_model(ServerInfo& server, const std::string& name) {
  std::erase_if(server.models, [&](const ModelInfo& model) { return model.name == name; });
}

/// Until the model is loaded, its context is the most that it can be loaded with.
void take_lm_studio_entry(ServerInfo& server, const Json& entry) {
  const std::string key = text_in(entry, "key");
  if (text_in(entry, "type") == "embedding") return remove_model(server, key);
  if (ModelInfo* model = find_model(server.models, key)) {
    model->context = count_in(entry, "max_context_length");
    model->sees_images = member(entry, "capabilities", "vision") != false;
  }
  for (const Json& instance : list_in(entry, "loaded_instances")) {
    // A request for the key goes to the loaded instance, whatever that has been named.
    for (const std::string& name : {key, text_in(instance, "id")}) {
      mark_loaded(server, name, count_in(instance, "config", "context_length"));
    }
  }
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

std::string Probe::fetch(const std::string& url, const std::string& body,
                         std::chrono::seconds timeout) {
  std::string answer;
  const auto sink = [&](std::string_view piece) {
    answer += piece;
    return answer.size() < body_limit;
  };
  const auto send = [&] {
    http::Request request = request_to(model_, url, body);
    request.timeout = timeout;
    last_ = http_.send(request, sink, stop_);
  };
  prepare_credentials(model_, stop_);
  send();
  // A 403 here may only mean that the key is not allowed to list models.
  if (last_.status == 401 && renew_refused_key(model_, last_, stop_)) send();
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
    if (!info.name.empty() && !mentions(info.name, {"embed"}) && writes_text(entry))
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
  read_ollama_tags(server);
}

void Probe::read_ollama_tags(ServerInfo& server) {
  for (ModelInfo& model : server.models) {
    model.is_forwarded = has_cloud_tag(model.name);
  }
  const Json tags = parse_or_null(fetch(without_v1(model_.base_url) + "/api/tags"));
  for (const Json& entry : list_in(tags, "models")) {
    const std::string name = text_in(entry, "name");
    ModelInfo* model = find_model(server.models, name);
    if (model != nullptr && is_remote_in_ollama(entry)) model->is_forwarded = true;
    if (!is_capable_of(entry, "completion")) remove_model(server, name);
  }
}

void Probe::detect_lm_studio(ServerInfo& server) {
  const Json listing = parse_or_null(fetch(without_v1(model_.base_url) + "/api/v1/models"));
  for (const Json& entry : list_in(listing, "models")) {
    if (!entry.contains("loaded_instances")) continue;
    server.kind = ServerKind::lm_studio;
    server.always_truncates = true;
    // At any time it may unload a model, or the user may load it with another context.
    server.is_final = false;
    take_lm_studio_entry(server, entry);
  }
}

ModelInfo Probe::model_info(const std::string& name, const ServerInfo& server) {
  std::vector<ModelInfo> models = server.models;
  const ModelInfo* listed = find_model(models, name);
  ModelInfo info = listed != nullptr ? *listed : ModelInfo{.name = name};
  if (server.kind == ServerKind::ollama) ask_ollama(info);
  if (server.kind == ServerKind::llama_cpp) ask_llama_cpp(info);
  if (server.kind == ServerKind::other) add_known_sizes(info, model_);
  if (server.kind == ServerKind::ollama && server.always_truncates)
    info.warning = old_ollama_warning;
  if (server.kind == ServerKind::lm_studio && listed != nullptr) {
    if (!info.is_loaded) load_in_lm_studio(info);
    if (info.context != 0 && info.context < least_workable_context)
      info.warning = small_context_warning;
  }
  return info;
}

/// Left to itself, LM Studio loads a model for its first request, with a small context. It still
/// does if this fails, and until then the context is unknown.
void Probe::load_in_lm_studio(ModelInfo& info) {
  std::int64_t wanted = model_.context != 0 ? model_.context : least_local_context;
  if (info.context != 0) wanted = std::min(wanted, info.context);
  const Json request = {
      {"model", info.name}, {"context_length", wanted}, {"echo_load_config", true}};
  const Json loaded = parse_or_null(
      fetch(without_v1(model_.base_url) + "/api/v1/models/load", dump_json(request), load_timeout));
  info.context = count_in(loaded, "load_config", "context_length");
}

/// The context is the one that Galley will ask for.
void Probe::ask_ollama(ModelInfo& info) {
  const Json shown = parse_or_null(
      fetch(without_v1(model_.base_url) + "/api/show", dump_json({{"model", info.name}})));
  info.calls_tools = is_capable_of(shown, "tools");
  info.sees_images = is_capable_of(shown, "vision");
  // With no answer, nothing shows that the model runs on this machine.
  info.is_forwarded = info.is_forwarded || has_cloud_tag(info.name) || is_remote_in_ollama(shown) ||
                      !shown.is_object();
  const std::int64_t own = own_context(text_in(shown, "parameters"));
  info.context = own > 0 ? own : std::max(info.context, least_local_context);
  if (model_.context != 0) info.context = model_.context;
  const Json& details = member(shown, "model_info");
  const std::int64_t most =
      count_in(details, text_in(details, "general.architecture") + ".context_length");
  // A cloud model's context takes none of this machine's memory.
  if (most != 0 && info.is_forwarded && model_.context == 0) info.context = most;
  if (most != 0) info.context = std::min(info.context, most);
}

void Probe::ask_llama_cpp(ModelInfo& info) {
  // A server with several models needs the name, and one with a single model ignores it.
  const Json properties =
      parse_or_null(fetch(without_v1(model_.base_url) + "/props?model=" + url_encoded(info.name)));
  info.context = count_in(properties, "default_generation_settings", "n_ctx");
  // With such a template it drops the tools and the calls from a request, and reports nothing.
  info.calls_tools = member(properties, "chat_template_caps", "supports_tools") != false;
  info.sees_images = member(properties, "modalities", "vision") != false;
}

}  // namespace galley::model
