#pragma once

#include <linux/filter.h>

#include <vector>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

/// Debian 12's headers lack it. Calls this new have one number on every architecture.
constexpr int fchmodat2_number = 452;

/// Builds the seccomp filter that sends some calls to `SeccompSupervisor` and blocks ways round it.
class SeccompFilter {
 public:
  /// Without mounts of its own, a command must be kept from real files' metadata and other
  /// processes. `allows_any_ip` is set if its network is open, or is the sandbox's own namespace.
  SeccompFilter(bool has_own_mounts, bool allows_any_ip);

  /// Runs between fork and exec. Returns the descriptor on which the calls arrive.
  Fd install() const;

 private:
  /// Tests the lower 32 bits of an argument. The kernel reads no more of the ones tested here.
  struct Test {
    unsigned argument;
    unsigned value;
    unsigned mask = ~0U;
  };

  /// Appends a rule. The first rule for a call whose tests all pass decides it.
  void add_rule(int call, unsigned action, std::initializer_list<Test> tests = {});
  void guard_network(bool allows_any_ip);
  void guard_metadata();
  void guard_processes();

  std::vector<sock_filter> program_;
};

}  // namespace galley::sandbox
