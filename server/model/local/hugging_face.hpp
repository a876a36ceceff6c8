#pragma once

#include "model/model.hpp"

namespace galley::model {

/// Returns the path of a GGUF file. `source` is a path, or `hf:owner/repository/file.gguf` for one
/// on Hugging Face, which is downloaded once. Throws if there is none, and on `stop`.
std::string fetch_gguf(const std::string& source, Listener& listener, const std::stop_token& stop);

}  // namespace galley::model
