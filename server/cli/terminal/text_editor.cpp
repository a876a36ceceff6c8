#include "cli/terminal/text_editor.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cli/console/console.hpp"

// No header of macOS declares it.
extern "C" char** environ;

namespace galley::cli {

// The editor is not started by the sandbox library, which detaches its commands from the terminal.
bool edit_file(const std::string& path) {
  const Console::Released released;
  std::array<std::string, 5> words = {"sh", "-c", R"(eval "exec ${VISUAL:-${EDITOR:-vi}} \"\$1\"")",
                                      "sh", path};
  std::array<char*, 6> arguments = {words[0].data(), words[1].data(), words[2].data(),
                                    words[3].data(), words[4].data(), nullptr};
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int failure =
      ::posix_spawn(&pid, "/bin/sh", nullptr, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  int status = 0;
  return failure == 0 && ::waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace galley::cli
