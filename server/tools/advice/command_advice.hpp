#pragma once

#include "tools/tool.hpp"

namespace galley::tools {

/// Explains to the model those of a sandboxed command's errors that come from the sandbox rather
/// than the project, and what it can ask for.
std::vector<std::string> advice_on(const sandbox::Command& command, const sandbox::Outcome& outcome,
                                   std::string_view output, const ToolContext& context);

}  // namespace galley::tools
