#include "remote/serving.hpp"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::remote {
namespace {

/// Returns the project's absolute path.
std::string enter_project(const std::string& folder) {
  const auto path =
      (std::filesystem::path(environment_variable("HOME")) / folder).lexically_normal();
  if (::chdir(path.c_str()) != 0) throw_errno("cannot enter {}", path.string());
  std::string entered = std::filesystem::current_path();
  ::setenv("PWD", entered.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
  return entered;
}

std::string read_sent_input(size_t size) {
  std::string input = sandbox::Fd::closing_on_exec(::dup(STDIN_FILENO)).read(size);
  if (input.size() != size) throw Error("standard input was cut off on its way, so nothing ran.");
  return input;
}

void tell_caller(std::string_view mark, std::string_view text) {
  sandbox::Fd::closing_on_exec(::dup(STDOUT_FILENO))
      .write(fmt::format("{}{}\n", mark, url_encoded(text)));
}

}  // namespace

Serving::Serving(const std::string& encoded_call) {
  try {
    call_ = Call::decode(encoded_call);
    record_.emplace(call_.id);
    if (call_.input_size) input_ = read_sent_input(*call_.input_size);
    for (const std::string& id : call_.dropped_ids) {
      end_dropped_connection(id);
    }
    tell_caller(ready_mark, enter_project(call_.folder));
    is_ready_ = true;
  } catch (const std::exception& failure) {
    tell_caller(failure_mark, failure.what());
  }
}

void hang_up_with_connection() {
  if (::isatty(STDOUT_FILENO) != 0) return;
  // The thread inherits this mask, which leaves each signal to the thread that waits for it.
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([] {
    std::array<pollfd, 2> streams = {
        {{.fd = STDOUT_FILENO, .events = POLLHUP}, {.fd = STDERR_FILENO, .events = POLLHUP}}};
    while (::poll(streams.data(), streams.size(), -1) < 0) {
    }
    ::kill(::getpid(), SIGHUP);
  }).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace galley::remote
