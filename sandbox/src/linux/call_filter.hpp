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
  /// processes. `is_ip_free` says that its network is open, or a namespace of the sandbox's own.
  CallFilter(bool has_own_mounts, bool is_ip_free);

  /// Runs between fork and exec. Returns the descriptor on which the calls arrive.
  Fd install() const;

 private:
  /// On the lower half of an argument, which is all that the kernel reads of those tested here.
  struct Test {
    unsigned argument;
    unsigned value;
    unsigned mask = ~0U;
  };

  /// The first answer whose tests all hold is the one that counts.
  void answer(int call, unsigned action, std::initializer_list<Test> tests = {});
  void guard_network(bool is_ip_free);
  void guard_metadata();
  void guard_processes();

  std::vector<sock_filter> program_;
};

}  // namespace galley::sandbox
