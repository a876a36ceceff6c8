#pragma once

#include "tools/tool.hpp"

/// A command's request for access beyond what the sandbox allows.
namespace galley::tools {

/// Unset if the call asks for nothing, or only for what the sandbox already gives.
std::optional<policy::ExtraAccess> extra_access_in(const Arguments& arguments,
                                                   const ToolContext& context);

sandbox::Reach reach_for(const policy::ExtraAccess& extra);

}  // namespace galley::tools
