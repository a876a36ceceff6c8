#include "process/ending_text.hpp"

#include <fmt/core.h>

namespace galley::process {

std::string describe_ending(const sandbox::Outcome& outcome, std::chrono::seconds timeout) {
  if (outcome.ending == sandbox::Ending::timed_out)
    return fmt::format("timed out after {} s", timeout.count());
  if (outcome.ending == sandbox::Ending::over_limit) return "stopped at a limit of the sandbox";
  return fmt::format("exit status {}", outcome.status);
}

std::string describe_exit(const Exit& exit, std::string_view log) {
  if (!exit.start_error.empty()) return "could not be started: " + exit.start_error;
  const std::string ending = exit.outcome.ending == sandbox::Ending::over_limit
                                 ? "was stopped at a limit"
                                 : fmt::format("exited with status {}", exit.outcome.status);
  return log.empty() ? ending : fmt::format("{}: {}", ending, log);
}

}  // namespace galley::process
