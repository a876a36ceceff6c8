#pragma once

#include "tools/tool.hpp"

/// A command's request for more reach.
namespace galley::tools {

/// Unset if the call asks for nothing, or only for what the sandbox already gives.
std::optional<policy::Need> need_in(const Arguments& arguments, const ToolContext& context);

sandbox::Reach reach_for(const policy::Need& need);

/// Explains the errors in a command's output that come from the sandbox rather than the project.
std::string sandbox_advice(std::string_view output, sandbox::Access access,
                           sandbox::Confiner confiner);

}  // namespace galley::tools
