#pragma once

#include <set>

#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// Returns the TCP ports on which a command's processes accept connections to their `localhost`.
/// `pid` is what `Command::on_start` was given. A command that has ended has none.
std::set<Port> listening_ports_of(int pid);

}  // namespace galley::sandbox
