#include "model/discovery/resolver.hpp"

#include "base/text.hpp"
#include "config/settings/model_settings.hpp"
#include "galley/sandbox/error.hpp"
#include "model/catalog/known_models.hpp"
#include "model/discovery/known_servers.hpp"
#include "model/endpoint/endpoint.hpp"

namespace galley::model {
namespace {

using config::Config;
using config::is_known_server;

Unavailable with_advice(const std::string& cause, const std::string& advice) {
  return {cause + " " + advice, cause};
}

bool is_profile(const Config& config, const std::string& name) {
  return name == "default" || name == "local" || config.profiles.contains(name) ||
         is_known_server(name);
}

void take_prices(config::Model& model, const config::Model& other) {
  model.price_input = other.price_input;
  model.price_output = other.price_output;
  model.price_cache_read = other.price_cache_read;
  model.price_cache_write = other.price_cache_write;
}

/// Moves `model` to the server of `other`. If it has a key of its own, it keeps that.
config::Model on_server(config::Model model, const config::Model& other) {
  model.base_url = other.base_url;
  model.query = other.query;
  model.headers.insert(other.headers.begin(), other.headers.end());
  model.headers_env.insert(other.headers_env.begin(), other.headers_env.end());
  if (!model.api) model.api = other.api;
  if (model.name.empty()) model.name = other.name;
  if (model.name == other.name && !model.price_input) take_prices(model, other);
  if (model.api_key_source.empty()) {
    model.api_key_env = other.api_key_env;
    model.api_key_source = other.api_key_source;
    model.api_key = other.api_key;
    model.api_key_command = other.api_key_command;
    model.api_key_lifetime = other.api_key_lifetime;
    if (model.api_key_header.empty()) model.api_key_header = other.api_key_header;
  }
  return model;
}

Unavailable only_cloud_models(const std::string& server, const std::string& choice) {
  return with_advice(
      server + " has only cloud models, which would send your code off this machine.",
      fmt::format("To use one, name it, as in --model {}. Or give it a local model.", choice));
}

/// Names another model of the same server. The configured prices are not for that one.
void choose_name(config::Model& model, const std::string& name) {
  if (!model.name.empty() && model.name != name) take_prices(model, config::Model());
  model.name = name;
}

Unavailable nothing_found(const Config& config, const std::vector<KnownServer>& idle) {
  for (const KnownServer& server : idle) {
    if (!server.cloud_model.empty())
      return only_cloud_models(server.reason + ", but", server.label + ":" + server.cloud_model);
  }
  if (!idle.empty()) {
    return with_advice(idle.front().reason + ", but has no model.",
                       "Give it one, or use --model local.");
  }
  const std::string advice = fmt::format(
      "Do one of these:\n\n"
      "- Run `galley setup`.\n"
      "- Set ANTHROPIC_API_KEY or OPENAI_API_KEY.\n"
      "- Start Ollama, llama.cpp or LM Studio.\n"
      "- Choose the model `local`, as in `galley run --model local`, to download and run one.\n"
      "- Set GALLEY_BASE_URL and GALLEY_MODEL, or put this in {}:\n\n"
      "  [model]\n"
      "  base_url = \"http://127.0.0.1:8000/v1\"\n"
      "  name = \"qwen3-coder\"",
      config.path);
  return with_advice("No model is configured, and none was found.", advice);
}

/// `[model]` may name another profile and still tune it. Its key is for no other server.
config::Model with_tuning_from(const config::Model& main, config::Model model) {
  if (model.context == 0) model.context = main.context;
  if (model.max_tokens == 0) model.max_tokens = main.max_tokens;
  if (model.effort.empty()) model.effort = main.effort;
  if (model.server_args.empty()) model.server_args = main.server_args;
  return model;
}

class Resolver {
 public:
  Resolver(const Config& config, std::stop_token stop) : config_(config), stop_(std::move(stop)) {}

  config::Model resolve(const Target& target) {
    const config::Model& main = config_.model;
    if (target.profile == "default" && !names_a_server(main)) {
      const Target named = target_of(config_, main.name);
      if (named.profile != "default") {
        const std::string& name = target.name.empty() ? named.name : target.name;
        config::Model model = with_tuning_from(main, resolve({named.profile, name}));
        if (name == named.name && !model.price_input) take_prices(model, main);
        return model;
      }
    }
    config::Model model = settings_of(target.profile);
    if (!model.base_url.empty()) model.gguf.clear();
    if (!target.name.empty() && model.gguf.empty()) choose_name(model, target.name);
    if (!target.name.empty() && !model.gguf.empty()) model.gguf = target.name;
    if (model.gguf.empty() && model.base_url.empty()) model = find_server(model, target.profile);
    check_credentials(model);
    return model;
  }

  const std::string& reason() const { return reason_; }

 private:
  config::Model settings_of(const std::string& profile) const {
    if (profile == "default") return config_.model;
    const auto found = config_.profiles.find(profile);
    config::Model model = found != config_.profiles.end()
                              ? found->second
                              : config::Model{.section = "models." + profile};
    if (profile == "local" && model.base_url.empty() && model.gguf.empty())
      model.gguf = default_gguf;
    return model;
  }

  config::Model at_vendor(const config::Model& settings, config::Api api) const {
    config::Model model = on_server(settings, vendor_of(api, config_).model);
    if (model.api_key.empty() && model.api_key_command.empty() && model.headers.empty()) {
      throw Unavailable(model.api_key_source + " is not set.",
                        fmt::format("There is no API key for {}.", http::host_of(model.base_url)));
    }
    return model;
  }

  config::Model find_server(const config::Model& model, const std::string& profile) {
    if (model.api) return at_vendor(model, *model.api);
    if (profile == "anthropic") return at_vendor(model, config::Api::anthropic);
    if (profile == "openai") return at_vendor(model, config::Api::responses);
    const bool is_known = is_known_server(profile);
    if (!model.api_key_source.empty() && !is_known) {
      throw with_advice(model.api_key_source + " has a key, but nothing says whose it is.",
                        fmt::format("Set {0}.base_url or {0}.api.", model.section));
    }
    if (profile != "default" && !is_known && names_a_server(config_.model)) {
      const config::Model main = resolve({"default"});
      if (main.gguf.empty()) return on_server(model, main);
    }
    if (!model.headers.empty() && !is_known) {
      throw with_advice(
          fmt::format("[{}] has headers, but nothing says for which server.", model.section),
          fmt::format("Set {0}.base_url or {0}.api.", model.section));
    }
    const std::vector<KnownServer> all = discover(config_, is_known ? profile : "", true, stop_);
    if (stop_.stop_requested()) throw Error("Stopped while looking for a model.");
    if (all.empty() && is_known) {
      throw with_advice(profile + " is not running at its usual address.",
                        fmt::format("Start it, or set {}.base_url.", model.section));
    }
    // A user who names both the server and the model has asked for it, even if it is in the cloud.
    const bool is_named = is_known && !model.name.empty();
    if (all.empty() || (all.back().model.name.empty() && !is_named))
      throw nothing_found(config_, all);
    reason_ = all.back().reason;
    return on_server(model, all.back().model);
  }

  const Config& config_;
  std::stop_token stop_;
  std::string reason_;
};

}  // namespace

Target target_of(const Config& config, const std::string& choice) {
  const size_t colon = choice.find(':');
  const std::string profile = choice.substr(0, colon);
  if (!is_profile(config, profile)) return {"default", choice};
  return {profile, colon == std::string::npos ? "" : choice.substr(colon + 1)};
}

bool names_a_server(const config::Model& model) {
  return !model.base_url.empty() || !model.gguf.empty() || model.api.has_value();
}

ResolvedModel resolve_model(const Config& config, const Target& target,
                            const std::stop_token& stop) {
  Resolver resolver(config, stop);
  config::Model model = resolver.resolve(target);
  return {std::move(model), resolver.reason()};
}

std::string only_model(const config::Model& model, const std::stop_token& stop) {
  http::Client http;
  Probe probe(model, http, stop);
  const ServerInfo server = probe.server_info();
  const std::string address = http::printable_url(model.base_url);
  if (server.models.size() == 1 || server.kind != ServerKind::other) {
    if (std::string name = best_model(probe, server); !name.empty()) return name;
    if (const std::string name = first_forwarded(server); !name.empty())
      throw only_cloud_models(address, name);
  }
  if (!server.was_reached) {
    throw with_advice(fmt::format("Cannot reach the model at {}: {}.", address, server.failure),
                      fmt::format("Start its server, or correct {}.base_url.", model.section));
  }
  throw Unavailable(
      fmt::format("Which model of {}? Set {}.name, or use --model. `galley models` lists them.",
                  address, model.section),
      fmt::format(
          "No model is named, and {} gives {}.", address,
          server.failure.empty() ? count_of(server.models.size(), "model") : server.failure));
}

std::string describe(const config::Model& model) {
  if (!model.gguf.empty() && model.base_url.empty()) return model.gguf + ", run by llama-server";
  if (!model.name.empty()) return model.name;
  return model.base_url.empty() ? "whichever is found" : http::printable_url(model.base_url);
}

}  // namespace galley::model
