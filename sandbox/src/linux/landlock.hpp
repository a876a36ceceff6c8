#pragma once

#include "confinement/rights.hpp"

/// Confines a command's file access with Landlock, where bubblewrap is missing or does not work.
namespace galley::sandbox {

/// Extends `rights_for` with rules for Linux's /dev, /run and /tmp.
Rights landlock_rights(const LaunchContext& context, Access access);

/// A Landlock rule grants access to everything below a folder, and none can deny. So a folder with
/// a hidden path is granted name by name, and a read-only path in a writable folder stays writable.
Fd landlock_ruleset(const LaunchContext& context, const Rights& rights);

/// Runs between fork and exec. False leaves `errno` set.
bool enter_landlock(const Fd& ruleset);

}  // namespace galley::sandbox
