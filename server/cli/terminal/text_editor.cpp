#include "cli/terminal/text_editor.hpp"

#include <sys/wait.h>

#include <csignal>

#include "base/spawn.hpp"
#include "cli/console/console.hpp"

namespace galley::cli {

// The editor is not started by the sandbox library, which detaches its commands from the terminal.
bool edit_file(const std::string& path) {
  const Console::Released released;
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  constexpr const char* script = R"(eval "exec ${VISUAL:-${EDITOR:-vi}} \"\$1\"")";
  const auto [pid, error] = spawn({"/bin/sh", "-c", script, "sh", path}, nullptr, &attributes);
  ::posix_spawnattr_destroy(&attributes);
  int status = 0;
  return error == 0 && ::waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace galley::cli
