#pragma once

#include <memory>

#include "config/config.hpp"
#include "model/model.hpp"

/// Which models there are, and how to reach one.
namespace galley::model {

struct Offer {
  /// What `connect` takes.
  std::string choice;
  std::string description;
};

/// The default, whose choice is "default", and the named profiles. It asks no server.
std::vector<Offer> configured_models(const config::Config& config);
/// The same, and what the servers in reach list.
std::vector<Offer> list_models(const config::Config& config, const std::stop_token& stop);

/// Says which model is the default, or throws what the user should do. It sends no prompt, and
/// starts or downloads nothing.
std::string check_default(const config::Config& config, const std::stop_token& stop);

/// `choice` is "default", a profile, "local", `profile:model`, or a model on the default server.
/// With nothing configured it finds a model, and tells the listener which. Throws what the user
/// should do.
std::unique_ptr<Model> connect(const config::Config& config, const std::string& choice,
                               Listener& listener, const std::stop_token& stop);

}  // namespace galley::model
