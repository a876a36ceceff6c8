#pragma once

#include "config/config.hpp"
#include "model/discovery/probe.hpp"

/// Finds the servers that need no configuration: two vendors, and three programs on their usual
/// ports.
namespace galley::model {

struct KnownServer {
  /// A name such as "ollama", which serves as a profile's name.
  std::string label;
  config::Model model;
  /// Tells the user why this server was chosen.
  std::string reason;
  /// One of its models that was passed over because it runs elsewhere, if there is any.
  std::string cloud_model;
};

/// Returns the vendor of an API, with its key if that is set.
KnownServer vendor_of(config::Api api, const config::Config& config);
/// Returns the available servers, the preferred first, or only the one that `label` names. With
/// `only_first` it stops at the first usable one. A server that has no model has an empty name.
std::vector<KnownServer> discover(const config::Config& config, const std::string& label,
                                  bool only_first, const std::stop_token& stop);
/// Prefers a model that is loaded, and one that calls tools. It never returns one that the server
/// forwards elsewhere. Returns an empty name if there is none.
std::string best_model(Probe& probe, const ServerInfo& server);
/// Returns the name of a model that the server forwards elsewhere, or an empty one.
std::string first_forwarded(const ServerInfo& server);

}  // namespace galley::model
