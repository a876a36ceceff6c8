#pragma once

#include <cstdint>
#include <memory>

#include "config/config.hpp"
#include "model/model.hpp"

/// Lists the models that the user can choose, and connects to one.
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

/// Says which model is the default, or throws what the user should do. It sends no prompt, and
/// starts or downloads nothing.
std::string check_default(const config::Config& config, const std::stop_token& stop);

/// Names the model that `connect` would choose, or throws why there is none. With `sends_prompt`,
/// the model must also answer one. It starts or downloads nothing.
std::string check_choice(const config::Config& config, const std::string& choice, bool sends_prompt,
                         const std::stop_token& stop);

/// `choice` is "default", a profile, "local", `profile:model`, or a model on the default server.
/// With nothing configured it finds a model, and tells the listener which. Throws what the user
/// should do.
std::unique_ptr<Model> connect(const config::Config& config, const std::string& choice,
                               Listener& listener, const std::stop_token& stop);

}  // namespace galley::model
