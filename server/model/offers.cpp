#include "model/offers.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "model/catalog/known_models.hpp"
#include "model/discovery/known_servers.hpp"
#include "model/discovery/resolver.hpp"
#include "model/endpoint/endpoint.hpp"

namespace galley::model {
namespace {

using config::Config;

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
      servers.push_back({profile, resolve_model(config, {profile}, stop).model});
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

}  // namespace galley::model
