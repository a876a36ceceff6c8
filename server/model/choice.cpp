#include "model/choice.hpp"

#include <algorithm>
#include <set>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "config/model_settings.hpp"
#include "galley/sandbox/error.hpp"
#include "model/catalog/known_models.hpp"
#include "model/discovery/known_servers.hpp"
#include "model/endpoint/endpoint.hpp"
#include "model/local/local_model.hpp"
#include "model/remote_model.hpp"

namespace galley::model {
namespace {

using config::Config;
using config::is_known_server;

constexpr std::chrono::seconds trial_time_limit(30);

Unavailable with_advice(const std::string& cause, const std::string& advice) {
  return {cause + " " + advice, cause};
}

/// A parsed choice of model.
struct Target {
  std::string profile;
  /// Empty for the profile's own model.
  std::string name;
};

bool is_profile(const Config& config, const std::string& name) {
  return name == "default" || name == "local" || config.profiles.contains(name) ||
         is_known_server(name);
}

bool names_a_server(const config::Model& model) {
  return !model.base_url.empty() || !model.gguf.empty() || model.api.has_value();
}

Target target_of(const Config& config, const std::string& choice) {
  const size_t colon = choice.find(':');
  const std::string profile = choice.substr(0, colon);
  if (!is_profile(config, profile)) return {"default", choice};
  return {profile, colon == std::string::npos ? "" : choice.substr(colon + 1)};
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

/// Fills in what the configuration leaves open.
class Resolver {
 public:
  Resolver(const Config& config, std::stop_token stop) : config_(config), stop_(std::move(stop)) {}

  /// The result has a `base_url` or a `gguf`, but perhaps no name.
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

  /// Why the server was chosen. Empty if the user named it.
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

/// Picks a model when none is named: the server's only one, or the best of a known local server.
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

/// Ends a request at the first word of its reply.
class FirstWord final : public Listener {
 public:
  explicit FirstWord(std::stop_source request) : request_(std::move(request)) {}

  void on_text(std::string_view /*text*/) override {
    has_come_ = true;
    request_.request_stop();
  }
  void on_thought(std::string_view text) override { on_text(text); }
  void on_notice(std::string_view /*text*/) override {}
  bool has_come() const { return has_come_; }

 private:
  std::stop_source request_;
  bool has_come_ = false;
};

/// Many servers list their models to anyone, so only a prompt proves the key and the name.
void send_trial_prompt(const config::Model& model, const std::stop_token& stop) {
  std::stop_source request;
  const std::stop_callback pass_on(stop, [&] { request.request_stop(); });
  Countdown time_limit([&] { request.request_stop(); });
  time_limit.start(trial_time_limit);
  FirstWord first_word(request);
  const std::vector<Message> history = {{Role::system, "This only tests the connection."},
                                        {Role::user, "Answer with the word OK."}};
  const Reply reply =
      make_remote_model(model)->complete(history, {}, first_word, request.get_token());
  if (first_word.has_come() || reply.finish != Finish::stopped) return;
  throw Error("{} at {} has not answered within {} s.", model.name,
              http::printable_url(model.base_url), trial_time_limit.count());
}

std::string describe(const config::Model& model) {
  if (!model.gguf.empty() && model.base_url.empty()) return model.gguf + ", run by llama-server";
  if (!model.name.empty()) return model.name;
  return model.base_url.empty() ? "whichever is found" : http::printable_url(model.base_url);
}

/// Fills in the name of a vendor's default model, where the settings and the variables decide it.
config::Model with_vendors_name(config::Model model, const Config& config) {
  if (!model.name.empty() || !model.base_url.empty() || !model.gguf.empty()) return model;
  for (const config::Api api : {config::Api::anthropic, config::Api::responses}) {
    const config::Model vendor = vendor_of(model.api.value_or(api), config).model;
    if (model.name.empty() && (model.api || !vendor.api_key.empty())) model.name = vendor.name;
  }
  return model;
}

ServerInfo server_info_or_failure(const config::Model& model, const std::stop_token& stop) {
  http::Client http;
  try {
    check_credentials(model);
    return Probe(model, http, stop).server_info();
  } catch (const Unavailable& failure) {
    return {.failure = failure.what()};
  }
}

/// Adds the models that a server lists. If it lists none, the profile's own offer says why.
void add_listed(std::vector<Offer>& offers, const Config& config, const std::string& profile,
                const config::Model& model, const std::stop_token& stop) {
  const ServerInfo server = server_info_or_failure(model, stop);
  const std::string address = http::printable_url(model.base_url);
  const auto own = std::ranges::find(offers, profile, &Offer::choice);
  if (own != offers.end() && !server.failure.empty())
    own->description += fmt::format(" ({}: {})", address, server.failure);
  for (const ModelInfo& listed : server.models) {
    const bool is_plain =
        profile == "default" && target_of(config, listed.name).name == listed.name;
    const std::string size =
        listed.context == 0 ? "" : fmt::format(", {} tokens", short_count(listed.context));
    offers.push_back({is_plain ? listed.name : profile + ":" + listed.name,
                      fmt::format("{} {}{}", listed.is_forwarded ? "in the cloud, through" : "at",
                                  address, size)});
  }
}

}  // namespace

std::vector<Offer> configured_models(const Config& config) {
  std::vector<Offer> offers = {{"default", describe(with_vendors_name(config.model, config))}};
  for (const auto& [name, model] : config.profiles) {
    const bool is_bare_local = name == "local" && !names_a_server(model);
    offers.push_back({name, describe(is_bare_local ? config::Model{.gguf = default_gguf} : model)});
  }
  return offers;
}

std::vector<Offer> list_models(const Config& config, const std::stop_token& stop,
                               KeyCommands key_commands) {
  std::vector<Offer> offers = configured_models(config);
  if (!config.profiles.contains("local"))
    offers.push_back({"local", describe({.gguf = default_gguf})});
  std::vector<KnownServer> servers;
  const auto add_server = [&](const std::string& profile, const config::Model& model) {
    if (!names_a_server(model) || !model.gguf.empty()) return;
    try {
      servers.push_back({profile, Resolver(config, stop).resolve({profile})});
    } catch (const Error& failure) {
      std::ranges::find(offers, profile, &Offer::choice)->description +=
          fmt::format(" ({})", failure.what());
    }
  };
  add_server("default", config.model);
  for (const auto& [profile, model] : config.profiles) {
    add_server(profile, model);
  }
  if (!names_a_server(config.model)) {
    for (KnownServer& found : discover(config, "", false, stop)) {
      if (config.profiles.contains(found.label)) continue;
      offers.push_back({found.label, describe(found.model) + ", since " + found.reason});
      servers.push_back(std::move(found));
    }
  }
  std::set<std::string> asked;
  for (const KnownServer& server : servers) {
    if (key_commands == KeyCommands::skip && !server.model.api_key_command.empty()) continue;
    if (asked.insert(server.model.base_url).second)
      add_listed(offers, config, server.label, server.model, stop);
  }
  return offers;
}

std::string check_default(const Config& config, const std::stop_token& stop) {
  config::Model model = Resolver(config, stop).resolve({"default"});
  if (!model.gguf.empty()) return fmt::format("{}, run by {}", model.gguf, find_llama_server());
  http::Client http;
  Probe probe(model, http, stop);
  probe.require_access();
  if (model.name.empty()) model.name = only_model(model, stop);
  const std::vector<ModelInfo> listed = probe.server_info().models;
  // A server may answer to names that it does not list.
  const bool is_missing =
      !listed.empty() && std::ranges::count(listed, model.name, &ModelInfo::name) == 0;
  return fmt::format(
      "{}, at {}{}", model.name, http::printable_url(model.base_url),
      is_missing ? ", which does not list that name. `galley models` shows what it has." : "");
}

std::string check_choice(const Config& config, const std::string& choice, bool sends_prompt,
                         const std::stop_token& stop) {
  config::Model model = Resolver(config, stop).resolve(target_of(config, choice));
  if (!model.gguf.empty()) return fmt::format("{}, run by {}", model.gguf, find_llama_server());
  if (!sends_prompt) return describe(model);
  if (model.name.empty()) model.name = only_model(model, stop);
  send_trial_prompt(model, stop);
  return model.name;
}

std::unique_ptr<Model> connect(const Config& config, const std::string& choice, Listener& listener,
                               const std::stop_token& stop) {
  Resolver resolver(config, stop);
  config::Model model = resolver.resolve(target_of(config, choice));
  if (!model.gguf.empty()) return make_local_model(std::move(model), listener, stop);

  std::string reason = resolver.reason();
  if (model.name.empty()) {
    model.name = only_model(model, stop);
    reason = http::printable_url(model.base_url) + " has it";
  }
  if (!reason.empty()) {
    listener.on_notice(
        fmt::format("Using {}, since {}. `galley models` lists the others.", model.name, reason));
  }
  return make_remote_model(std::move(model));
}

}  // namespace galley::model
