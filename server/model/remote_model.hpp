#pragma once

#include <memory>

#include "config/config.hpp"
#include "model/model.hpp"

namespace galley::model {

/// Makes a model that is reached over HTTP, at a known address. No request is made until it is
/// used.
std::unique_ptr<Model> make_remote_model(config::Model model);

}  // namespace galley::model
