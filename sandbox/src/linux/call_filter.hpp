#pragma once

#include <linux/filter.h>

#include <vector>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

/// Debian 12's headers lack it. Calls this new have one number on every architecture.
constexpr int fchmodat2_number = 452;

/// A seccomp filter that hands a `Warden` the calls that it judges, and refuses the ways round it.
class CallFilter {
 public:
  /// Without mounts of its own, a command can reach the metadata of real files, and other
  /// processes.
  explicit CallFilter(bool has_own_mounts);

  /// Runs between fork and exec. Returns the descriptor on which the calls arrive.
  Fd install() const;

 private:
  void answer(int call, unsigned action);
  void refuse_if(int call, unsigned argument, unsigned test, unsigned value);
  void guard_network();
  void guard_metadata();

  std::vector<sock_filter> program_;
};

}  // namespace galley::sandbox
