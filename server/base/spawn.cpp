#include "base/spawn.hpp"

#include <unistd.h>

#include <algorithm>

// No header of macOS declares it.
extern "C" char** environ;

namespace galley {

Spawned spawn(std::vector<std::string> words, const posix_spawn_file_actions_t* files,
              const posix_spawnattr_t* attributes) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, pointers.front(), files, attributes, pointers.data(), environ);
  return {error == 0 ? pid : 0, error};
}

}  // namespace galley
