#include <spdlog/spdlog.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <csignal>
#include <iostream>

#include "base/text.hpp"
#include "command_line/command_line.hpp"
#include "secrets/known_secrets.hpp"

int main(int count, char** words) {
#ifdef __GLIBC__
  // Each turn has a new thread, and glibc would spread their memory over arenas that never shrink.
  ::mallopt(M_ARENA_MAX, 1);
#endif
  try {
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    galley::secrets::start_masked_log("galley");
    spdlog::set_pattern("galley: %v");
    return galley::command_line::run({words, static_cast<size_t>(count)});
  } catch (const std::exception& failure) {
    std::cerr << "galley: " << galley::make_visible(failure.what()) << '\n';
    return 1;
  }
}
