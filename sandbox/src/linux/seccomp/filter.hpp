#pragma once

#include <linux/filter.h>

#include <vector>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

/// Debian 12's headers lack it. Calls this new have one number on every architecture.
constexpr int fchmodat2_number = 452;

/// Says how much of a command's confinement is left to the filter.
enum class Guard : std::uint8_t {
  /// The command has a network namespace and mounts of its own, or is not confined.
  nothing,
  network,
  /// Without mounts of its own, it must also be kept from real files' metadata and other processes.
  network_and_host,
};

/// Builds the seccomp filter that sends some calls to `SeccompSupervisor` and blocks ways round it.
class SeccompFilter {
 public:
  /// `allows_any_ip` is set if the command's network is open, or is the sandbox's own namespace.
  SeccompFilter(Guard guard, bool allows_any_ip, bool reports_renames);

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
  void report_renames();
  void guard_filter();
  void guard_network(bool allows_any_ip);
  void guard_metadata();
  void guard_processes();

  Guard guard_;
  std::vector<sock_filter> program_;
};

}  // namespace galley::sandbox
