#pragma once

#include <linux/filter.h>

#include <optional>
#include <vector>

#include "galley/sandbox/fd.hpp"

/// Installs compiled seccomp filters. libseccomp allocates, so only this may be used between fork
/// and exec.
namespace galley::sandbox {

class SeccompProgram {
 public:
  explicit SeccompProgram(std::vector<sock_filter> code) : code_(std::move(code)) {}

  const std::vector<sock_filter>& code() const { return code_; }
  /// False leaves `errno` set.
  bool install() const;
  /// Returns the descriptor on which the calls for the supervisor arrive.
  Fd install_with_listener() const;

 private:
  long install_with(unsigned long flags) const;

  std::vector<sock_filter> code_;
};

/// The filters that one command needs besides the base filter. Either may be null.
struct CommandFilters {
  const SeccompProgram* supervising = nullptr;
  /// This takes the other's place if the command cannot have a supervisor.
  const SeccompProgram* fallback = nullptr;
  /// The command must not run with neither of them.
  bool is_required = false;

  /// Returns the supervisor's descriptor, which may be invalid. Nothing leaves `errno` set.
  std::optional<Fd> install() const;

  bool operator==(const CommandFilters&) const = default;
};

/// Whether a call stays blocked through signals once the supervisor has it, as from Linux 5.19.
bool answers_outlast_signals();

}  // namespace galley::sandbox
