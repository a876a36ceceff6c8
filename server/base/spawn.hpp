#pragma once

#include <spawn.h>

#include <string>
#include <vector>

namespace galley {

struct Spawned {
  pid_t pid = 0;
  /// This is the `errno` value if the program could not be started, and otherwise 0.
  int error = 0;
};

/// Starts one of the user's own programs, such as their editor, with Galley's environment and no
/// sandbox. Unlike a command of the sandbox library, it can keep the terminal and outlive Galley.
Spawned spawn(std::vector<std::string> words, const posix_spawn_file_actions_t* files,
              const posix_spawnattr_t* attributes);

}  // namespace galley
