#pragma once

#include <functional>

#include "policy/shell_script.hpp"

namespace galley::policy {

/// Whether `cd` with this argument, from the first root, stays in the roots.
using FolderCheck = std::function<bool(const std::string& folder)>;

/// Returns the commands of a supported script that each need an `allow` rule. Two kinds need none:
/// a leading `cd` that stays in the roots, and a `head`, `tail`, `grep` or `wc` that reads only
/// from a pipe.
std::vector<Words> commands_needing_rules(const ShellScript& script,
                                          const FolderCheck& stays_in_roots);

}  // namespace galley::policy
