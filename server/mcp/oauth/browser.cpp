#include "mcp/oauth/browser.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <vector>

#include "base/spawn.hpp"
#include "base/text.hpp"

namespace galley::mcp::oauth {
namespace {

/// By convention `BROWSER` is a list of commands, in which `%s` may stand for the URL.
std::vector<std::string> browser_command() {
  const std::string listed = environment_variable("BROWSER");
  const std::string chosen = listed.substr(0, listed.find(':'));
  if (chosen.starts_with('/') && ::access(chosen.c_str(), X_OK) == 0) return {chosen};
  if (!chosen.empty()) {
    std::vector<std::string> words = split(chosen, ' ');
    std::erase_if(words, [](const std::string& word) { return word.empty() || word == "%s"; });
    return words;
  }
  if (!environment_variable("SSH_CONNECTION").empty()) return {};
#ifdef __APPLE__
  return {"open"};
#else
  if (environment_variable("DISPLAY").empty() && environment_variable("WAYLAND_DISPLAY").empty())
    return {};
  return {"xdg-open"};
#endif
}

/// A `Launcher` would end the browser along with Galley. Returns 0 if the program did not start.
pid_t start_detached(std::vector<std::string> words) {
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const Spawned child = spawn(std::move(words), &files, &attributes);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  return child.pid;
}

}  // namespace

bool open_browser(const std::string& url) {
  std::vector<std::string> words = browser_command();
  if (words.empty()) return false;
  words.push_back(url);
  const pid_t child = start_detached(words);
  if (child != 0) std::thread([child] { ::waitpid(child, nullptr, 0); }).detach();
  return child != 0;
}

}  // namespace galley::mcp::oauth
