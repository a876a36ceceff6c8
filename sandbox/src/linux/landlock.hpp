#pragma once

#include "rights.hpp"

/// Confines files where nothing can be mounted, or nothing is there to do the mounting.
namespace galley::sandbox {

/// `rights_for`, with what Linux keeps in /dev, /run and /tmp.
Rights landlock_rights(const Setting& setting, Access access);

/// Landlock only grants, for all below a folder. So a folder that holds something hidden is granted
/// name by name, and a read-only path in a writable folder stays writable.
Fd landlock_ruleset(const Setting& setting, const Rights& rights);

/// Runs between fork and exec. False leaves `errno` set.
bool enter_landlock(const Fd& ruleset);

}  // namespace galley::sandbox
