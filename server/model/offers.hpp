#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "config/config.hpp"

/// Lists the models that the user can choose.
namespace galley::model {

struct Offer {
  /// The name to pass to `connect`.
  std::string choice;
  std::string description;
};

/// Lists the default model, as "default", and the named profiles. It asks no server.
std::vector<Offer> configured_models(const config::Config& config);
/// An `api_key_command` may open a browser or ask for a fingerprint, so it is run only for a list
/// that the user has asked for.
enum class KeyCommands : std::uint8_t { skip, run };

/// Lists the configured models, and those of every server that can be reached. It loads no model.
std::vector<Offer> list_models(const config::Config& config, const std::stop_token& stop,
                               KeyCommands key_commands = KeyCommands::skip);

}  // namespace galley::model
