#pragma once

#include <memory>

#include "config/config.hpp"
#include "model/model.hpp"

/// Checks the user's choice of a model, and connects to it.
namespace galley::model {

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
