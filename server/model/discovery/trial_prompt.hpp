#pragma once

#include <stop_token>

#include "config/config.hpp"

namespace galley::model {

/// Throws unless the model starts to answer a short prompt. Many servers list their models to
/// anyone, so only a prompt proves the key and the name.
void send_trial_prompt(const config::Model& model, const std::stop_token& stop);

}  // namespace galley::model
