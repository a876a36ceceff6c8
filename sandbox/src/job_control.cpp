#include "job_control.hpp"

namespace galley::sandbox {
namespace {

/// bash looks for its terminal on standard error, so the real one waits on descriptor 9.
constexpr const char* start_job_shell = R"(exec /bin/sh -m -c "$0" sh "$@" 9>&2 2>&7)";

/// The shell's own remarks on the job are dropped. It recurses, since bash leaves any loop in which
/// a job is suspended.
constexpr const char* job_shell = R"(exec 2>/dev/null 3<&- 4<&- 5<&- 6<&- 7<&-
trap : INT QUIT
follow() {
  kill -0 %1 || exit "$1"
  echo >&8
  read -r _ <&8 || exit "$1"
  fg >/dev/null
  follow $?
}
(exec "$@" 2>&9 8<&- 9<&-)
follow $?)";

}  // namespace

Command with_job_control(Command command) {
  if (command.terminal) {
    command.arguments.insert(command.arguments.begin(),
                             {"/bin/sh", "-c", start_job_shell, job_shell});
  }
  return command;
}

}  // namespace galley::sandbox
