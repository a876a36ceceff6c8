#pragma once

#include <memory>

#include "config/config.hpp"
#include "model/model.hpp"

namespace galley::model {

/// Returns the path of `llama-server`, or throws how to install it.
std::string find_llama_server();

/// Runs `model.gguf` in a `llama-server`, which ends with its last user or with this process.
/// Returns once the model is loaded.
std::unique_ptr<Model> make_local_model(config::Model model, Listener& listener,
                                        const std::stop_token& stop);

}  // namespace galley::model
