#include "model/discovery/known_servers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/settings/model_settings.hpp"
#include "model/catalog/known_models.hpp"

namespace galley::model {
namespace {

using config::Api;

constexpr size_t most_models_to_ask_about = 20;

struct LocalServer {
  const char* label;
  const char* title;
  ServerKind kind;
  std::string root;
};

std::string address_in(const char* variable) {
  std::string address = environment_variable(variable);
  return address.erase(address.find_last_not_of('/') + 1);
}

/// OLLAMA_HOST need have neither scheme nor port. It is also what Ollama listens on, so it often
/// names every interface, which a proxy would not take for this machine.
std::string ollama_root() {
  const std::string address = address_in("OLLAMA_HOST");
  const size_t scheme_end = address.find("://");
  const bool has_scheme = scheme_end != std::string::npos;
  const size_t start = has_scheme ? scheme_end + 3 : 0;
  const size_t end = std::min(address.find('/', start), address.size());
  std::string host = address.substr(start, end - start);
  if (std::ranges::count(host, ':') > 1 && !host.starts_with('[')) host = "[" + host + "]";
  if (host.starts_with("[::]")) host.replace(0, 4, "[::1]");
  if (host.starts_with("0.0.0.0")) host.erase(0, 7);
  if (host.empty() || host.starts_with(':')) host.insert(0, "127.0.0.1");
  const bool has_port = host.find(':') != std::string::npos && !host.ends_with(']');
  return fmt::format("{}{}{}{}", has_scheme ? address.substr(0, start) : "http://", host,
                     has_port || has_scheme ? "" : ":11434", address.substr(end));
}

std::string secret_variable(const config::Config& config, const std::string& name) {
  const auto found = config.secret_variables.find(name);
  return found != config.secret_variables.end() ? found->second : "";
}

/// The vendors' SDKs take one `Name: value` on each line. Any other line gets an empty name, which
/// is refused before a request is made.
config::Headers headers_in(const std::string& text) {
  config::Headers headers;
  for (const std::string_view line : split_lines(text)) {
    const size_t colon = line.find(':');
    if (trim(line).empty()) continue;
    const std::string_view name = colon == std::string_view::npos ? "" : line.substr(0, colon);
    headers[lower_case(trim(name))] = trim(line.substr(colon + 1));
  }
  return headers;
}

config::Model anthropic_server(const config::Config& config) {
  config::Model model{
      .api = Api::anthropic, .name = default_anthropic_model, .api_key_env = "ANTHROPIC_API_KEY"};
  const std::string gateway = address_in("ANTHROPIC_BASE_URL");
  config::set_address(model, gateway.empty() ? fmt::format("https://{}", anthropic_host) : gateway);
  model.base_url = without_v1(model.base_url) + "/v1";
  model.headers = headers_in(secret_variable(config, "ANTHROPIC_CUSTOM_HEADERS"));
  // With both set, the token is the gateway's, and the key is Anthropic's own.
  const bool is_gateway = http::host_of(model.base_url) != anthropic_host;
  if (config.secret_variables.contains("ANTHROPIC_AUTH_TOKEN") &&
      (is_gateway || !config.secret_variables.contains(model.api_key_env))) {
    model.api_key_env = "ANTHROPIC_AUTH_TOKEN";
    model.api_key_header = "authorization";
  }
  return model;
}

config::Model openai_server(Api api, const config::Config& config) {
  config::Model model{.name = default_openai_model, .api_key_env = "OPENAI_API_KEY"};
  const std::string gateway = address_in("OPENAI_BASE_URL");
  config::set_address(model, gateway.empty() ? fmt::format("https://{}/v1", openai_host) : gateway);
  model.api = http::host_of(model.base_url) == openai_host ? api : Api::chat;
  model.headers = headers_in(secret_variable(config, "OPENAI_CUSTOM_HEADERS"));
  return model;
}

std::vector<LocalServer> local_servers() {
  return {{"ollama", "Ollama", ServerKind::ollama, ollama_root()},
          {"llama.cpp", "llama.cpp", ServerKind::llama_cpp, "http://127.0.0.1:9931"},
          {"llama.cpp", "llama.cpp", ServerKind::llama_cpp, "http://127.0.0.1:8080"},
          {"lmstudio", "LM Studio", ServerKind::lm_studio, "http://127.0.0.1:1234"}};
}

/// Whatever else listens on such a port must not be sent the user's code.
std::optional<KnownServer> look_for(const LocalServer& local, const std::stop_token& stop) {
  KnownServer found{
      .label = local.label,
      .model = config::Model{.base_url = local.root + "/v1"},
      .reason = fmt::format("{} is running at {}", local.title, http::printable_url(local.root))};
  http::Client http;
  Probe probe(found.model, http, stop);
  const ServerInfo server = probe.server_info();
  if (server.kind != local.kind) return std::nullopt;
  found.model.name = best_model(probe, server);
  found.cloud_model = first_forwarded(server);
  return found;
}

}  // namespace

// A key that was set for a gateway must go to that gateway, as it does with the vendors' own SDKs.
KnownServer vendor_of(Api api, const config::Config& config) {
  const bool is_anthropic = api == Api::anthropic;
  KnownServer found{.label = is_anthropic ? "anthropic" : "openai",
                    .model = is_anthropic ? anthropic_server(config) : openai_server(api, config)};
  config::Model& model = found.model;
  model.api_key_source = model.api_key_env;
  model.api_key = secret_variable(config, model.api_key_env);
  found.reason = model.api_key_env + " is set";
  return found;
}

std::vector<KnownServer> discover(const config::Config& config, const std::string& label,
                                  bool only_first, const std::stop_token& stop) {
  std::vector<KnownServer> all;
  const auto is_wanted = [&](const std::string& other) {
    const auto is_usable = [](const KnownServer& found) { return !found.model.name.empty(); };
    return (label.empty() || label == other) &&
           !(only_first && std::ranges::any_of(all, is_usable));
  };
  for (const Api api : {Api::anthropic, Api::responses}) {
    KnownServer vendor = vendor_of(api, config);
    if (is_wanted(vendor.label) && !vendor.model.api_key.empty()) all.push_back(std::move(vendor));
  }
  for (const LocalServer& local : local_servers()) {
    if (!is_wanted(local.label)) continue;
    if (auto found = look_for(local, stop)) all.push_back(*std::move(found));
  }
  return all;
}

std::string best_model(Probe& probe, const ServerInfo& server) {
  std::vector<ModelInfo> models;
  std::ranges::copy_if(server.models, std::back_inserter(models), &ModelInfo::is_loaded);
  std::ranges::remove_copy_if(server.models, std::back_inserter(models), &ModelInfo::is_loaded);
  std::erase_if(models, [](const ModelInfo& model) { return model.is_forwarded; });
  models.resize(std::min(models.size(), most_models_to_ask_about));
  if (server.kind != ServerKind::ollama) return models.empty() ? "" : models.front().name;
  std::string without_tools;
  for (const ModelInfo& model : models) {
    const ModelInfo info = probe.model_info(model.name, server);
    if (info.is_forwarded) continue;
    if (info.calls_tools) return model.name;
    if (without_tools.empty()) without_tools = model.name;
  }
  return without_tools;
}

std::string first_forwarded(const ServerInfo& server) {
  const auto found = std::ranges::find(server.models, true, &ModelInfo::is_forwarded);
  return found != server.models.end() ? found->name : "";
}

}  // namespace galley::model
