#pragma once

#include <stdexcept>

#include "process/launcher.hpp"

namespace galley::process {

/// Thrown when the user cancels while a program runs.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ProgramResult {
  int status = 0;
  std::string output;
  std::string errors;

  /// The end of `errors`, or else the status, for use in a message.
  std::string error_text() const;
};

/// A socket pair for `Command::channel`. Unlike a pipe, a socket can be shut down, which wakes
/// whoever waits on it, however many processes still hold the other end.
struct Channel {
  Channel();

  sandbox::Fd ours;
  sandbox::Fd theirs;
};

/// With `merged`, a program gets no input, and all that it prints counts as `errors`. That is for
/// one that runs the user's scripts, since on Linux those cannot open a socket as /dev/stdout.
enum class Streams : std::uint8_t { separate, merged };

/// Runs a command with `input`, and keeps up to `output_limit` bytes each of its standard output
/// and error. It does not wait for a daemon, such as ssh's, that keeps them open. Throws `Stopped`
/// on `stop`, and an `Error` if the command times out.
ProgramResult run_program(Launcher& launcher, sandbox::Command command, std::string_view input,
                          const std::stop_token& stop, size_t output_limit = std::string::npos,
                          Streams streams = Streams::separate);

}  // namespace galley::process
