#include "model/discovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"

namespace galley::model {
namespace {

using config::Api;

constexpr size_t most_models_to_ask_about = 20;

struct Program {
  const char* label;
  const char* title;
  Product product;
  std::string root;
};

std::string address_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::string address(trim(value != nullptr ? value : ""));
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

std::vector<Program> programs() {
  return {{"ollama", "Ollama", Product::ollama, ollama_root()},
          {"llama.cpp", "llama.cpp", Product::llama_cpp, "http://127.0.0.1:9931"},
          {"llama.cpp", "llama.cpp", Product::llama_cpp, "http://127.0.0.1:8080"},
          {"lmstudio", "LM Studio", Product::lm_studio, "http://127.0.0.1:1234"}};
}

/// Whatever else listens on such a port must not be sent the user's code.
std::optional<Found> look_for(const Program& program, const std::stop_token& stop) {
  Found found{.label = program.label,
              .model = {.base_url = program.root + "/v1"},
              .reason = fmt::format("{} is running at {}", program.title,
                                    http::printable_url(program.root))};
  http::Client http;
  Probe probe(found.model, http, stop);
  const Survey survey = probe.survey();
  if (survey.product != program.product) return std::nullopt;
  found.model.name = best_model(probe, survey);
  return found;
}

}  // namespace

bool is_usual_server(const std::string& label) {
  return label == "anthropic" || label == "openai" ||
         std::ranges::any_of(programs(), [&](const Program& one) { return one.label == label; });
}

// A key that was set for a gateway must go to that gateway, as it does with the vendors' own SDKs.
Found vendor_of(Api api, const config::Config& config) {
  Found found;
  config::Model& model = found.model;
  if (api == Api::anthropic) {
    const std::string gateway = address_in("ANTHROPIC_BASE_URL");
    found.label = "anthropic";
    model = {.api = api, .name = "claude-opus-5-5", .api_key_env = "ANTHROPIC_API_KEY"};
    model.base_url = (gateway.empty() ? "https://api.anthropic.com" : root_of(gateway)) + "/v1";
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

std::vector<Found> discover(const config::Config& config, const std::string& label, bool only_first,
                            const std::stop_token& stop) {
  std::vector<Found> all;
  const auto is_wanted = [&](const std::string& other) {
    const auto is_usable = [](const Found& found) { return !found.model.name.empty(); };
    return (label.empty() || label == other) &&
           !(only_first && std::ranges::any_of(all, is_usable));
  };
  for (const Api api : {Api::anthropic, Api::responses}) {
    Found vendor = vendor_of(api, config);
    if (is_wanted(vendor.label) && !vendor.model.api_key.empty()) all.push_back(std::move(vendor));
  }
  for (const Program& program : programs()) {
    if (!is_wanted(program.label)) continue;
    if (auto found = look_for(program, stop)) all.push_back(*std::move(found));
  }
  return all;
}

std::string best_model(Probe& probe, const Survey& survey) {
  std::vector<Traits> models;
  std::ranges::copy_if(survey.models, std::back_inserter(models), &Traits::is_loaded);
  std::ranges::remove_copy_if(survey.models, std::back_inserter(models), &Traits::is_loaded);
  models.resize(std::min(models.size(), most_models_to_ask_about));
  if (survey.product == Product::ollama) {
    for (const Traits& model : models) {
      if (probe.traits_of(model.name, survey).calls_tools) return model.name;
    }
  }
  return models.empty() ? "" : models.front().name;
}

}  // namespace galley::model
