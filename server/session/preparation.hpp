#pragma once

#include "session/frontend.hpp"
#include "session/workspace.hpp"

namespace galley::session {

/// Makes the mirror's copy, if there is one to make, and shows how far it is. Throws on `stop`.
void prepare_draft(Workspace& workspace, Frontend& frontend, const std::stop_token& stop);

}  // namespace galley::session
