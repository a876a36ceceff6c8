#pragma once

#include <stop_token>
#include <string>

#include "config/config.hpp"

/// Turns the user's choice of a model into a server and a name.
namespace galley::model {

/// A parsed choice of model.
struct Target {
  std::string profile;
  /// Empty for the profile's own model.
  std::string name;
};

Target target_of(const config::Config& config, const std::string& choice);
bool names_a_server(const config::Model& model);

struct ResolvedModel {
  /// It has a `base_url` or a `gguf`, but perhaps no name.
  config::Model model;
  /// Why the server was chosen. It is empty if the user named it.
  std::string reason;
};

/// Fills in what the configuration leaves open, or throws what the user should do.
ResolvedModel resolve_model(const config::Config& config, const Target& target,
                            const std::stop_token& stop);
/// Picks a model when none is named: the server's only one, or the best of a known local server.
std::string only_model(const config::Model& model, const std::stop_token& stop);
/// Names a model for the user, without asking any server.
std::string describe(const config::Model& model);

}  // namespace galley::model
