#include "model/discovery/known_servers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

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

/// OLLAMA_HOST need have neither scheme nor port.
std::string ollama_root() {
  std::string host = address_in("OLLAMA_HOST");
  if (host.find("://") != std::string::npos) return host;
  if (host.empty() || host.starts_with(':')) host.insert(0, "127.0.0.1");
  const bool has_port = host.find(':') != std::string::npos && !host.ends_with(']');
  return fmt::format("http://{}{}", host, has_port ? "" : ":11434");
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
  return found;
}

}  // namespace

bool is_known_server(const std::string& label) {
  return label == "anthropic" || label == "openai" ||
         std::ranges::any_of(local_servers(),
                             [&](const LocalServer& one) { return one.label == label; });
}

// A key that was set for a gateway must go to that gateway, as it does with the vendors' own SDKs.
KnownServer vendor_of(Api api, const config::Config& config) {
  KnownServer found;
  config::Model& model = found.model;
  if (api == Api::anthropic) {
    const std::string gateway = address_in("ANTHROPIC_BASE_URL");
    found.label = "anthropic";
    model = {.api = api, .name = "claude-opus-5-5", .api_key_env = "ANTHROPIC_API_KEY"};
    model.base_url = (gateway.empty() ? "https://api.anthropic.com" : without_v1(gateway)) + "/v1";
  } else {
    const std::string gateway = address_in("OPENAI_BASE_URL");
    found.label = "openai";
    model = {.api = gateway.empty() ? api : Api::chat,
             .base_url = gateway.empty() ? "https://api.openai.com/v1" : gateway,
             .name = "gpt-5.6",
             .api_key_env = "OPENAI_API_KEY"};
  }
  model.api_key_source = model.api_key_env;
  if (const auto key = config.secret_variables.find(model.api_key_env);
      key != config.secret_variables.end())
    model.api_key = key->second;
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
  models.resize(std::min(models.size(), most_models_to_ask_about));
  if (server.kind == ServerKind::ollama) {
    for (const ModelInfo& model : models) {
      if (probe.model_info(model.name, server).calls_tools) return model.name;
    }
  }
  return models.empty() ? "" : models.front().name;
}

}  // namespace galley::model
