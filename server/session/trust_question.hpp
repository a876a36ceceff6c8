#pragma once

#include "agent/turn_driver.hpp"

namespace galley::session {

/// Shows each untrusted file of the roots, and trusts it on a yes. Returns whether any is newly
/// trusted.
bool ask_for_trust(const std::vector<std::string>& roots, const agent::Turn& turn);

}  // namespace galley::session
