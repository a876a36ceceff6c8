#pragma once

#include <optional>

#include "remote/call.hpp"
#include "remote/records.hpp"

namespace galley::remote {

/// Makes this process the far end of a `Connection`, for as long as it lives.
class Serving {
 public:
  /// Ends the connections that this one replaces, enters the project and says so. Tells the caller
  /// of a failure itself, and then leaves `is_ready` false.
  explicit Serving(const std::string& encoded_call);

  bool is_ready() const { return is_ready_; }
  const Call& call() const { return call_; }
  /// The task's piped input, if it has any.
  const std::optional<std::string>& input() const { return input_; }

 private:
  Call call_;
  std::optional<IncomingRecord> record_;
  std::optional<std::string> input_;
  bool is_ready_ = false;
};

/// Raises SIGHUP once the connection is closed, which sshd does only for a command with a terminal.
void hang_up_with_connection();

}  // namespace galley::remote
