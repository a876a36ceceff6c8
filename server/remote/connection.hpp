#pragma once

#include <sys/types.h>

#include <cstdint>

#include "galley/sandbox/fd.hpp"
#include "remote/address.hpp"
#include "remote/call.hpp"
#include "remote/records.hpp"

namespace galley::remote {

/// What `ssh` exits with if it could not connect, or has lost the connection.
inline constexpr int ssh_failure_status = 255;

/// With `terminal`, `ssh` reads the keyboard itself, and Galley there gets a terminal too.
enum class Input : std::uint8_t { terminal, pipe };

/// One run of the user's `ssh`, which runs Galley on the other machine. Standard error is shared
/// with it. One thread may write to `input` while another does all else.
class Connection {
 public:
  Connection(Address address, Call call, Input input);
  /// Ends `ssh` if it still runs.
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Returns the project's absolute path once Galley runs there. Throws, naming the fix, if it does
  /// not start.
  std::string wait_until_ready();
  /// Sends bytes to its standard input. They are dropped if the connection is gone, which `wait`
  /// tells.
  void send(std::string_view bytes) const;
  void end_input() { input_ = {}; }
  const sandbox::Fd& output() const { return output_; }
  pid_t pid() const { return pid_; }
  /// Returns Galley's exit status, or `ssh_failure_status`.
  int wait();

 private:
  [[noreturn]] void explain_failed_start();

  const Address address_;
  const OutgoingRecord record_;
  sandbox::Fd input_;
  sandbox::Fd output_;
  pid_t pid_ = 0;
};

}  // namespace galley::remote
