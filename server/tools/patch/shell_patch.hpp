#pragma once

#include <optional>

#include "model/model.hpp"

namespace galley::tools {

/// OpenAI's models also send `apply_patch <<EOF` as a command, at times after a `cd`. Returns such
/// a call as one of the tool, so that the rules and hooks for edits hold for it. No shell runs.
std::optional<model::ToolCall> as_patch_call(const model::ToolCall& call);

}  // namespace galley::tools
