#pragma once

#include "linux/seccomp/program.hpp"

/// The seccomp filters of commands. Each is compiled at its first use, and any thread may ask.
namespace galley::sandbox {

/// Debian 12's headers lack it. Calls this new have one number on every architecture.
constexpr int fchmodat2_number = 452;

/// Says how much of a command's confinement is left to the supervisor.
enum class Guard : std::uint8_t {
  nothing,
  /// The command has a network namespace, but may see Unix sockets that are not its own.
  unix_sockets,
  network,
  /// Without mounts of its own, it must also be kept from real files' metadata and other processes.
  network_and_host,
};

struct Supervision {
  Guard guard = Guard::nothing;
  /// The command's network is open, or is the sandbox's own namespace.
  bool allows_any_ip = false;
  bool reports_renames = false;
  bool reports_links = false;
  bool reports_opens = false;

  auto operator<=>(const Supervision&) const = default;
};

/// Closes the parts of the kernel that no build needs. Every confined command has it.
const SeccompProgram& base_filter();
/// Sends some calls to `SeccompSupervisor`, and blocks the ways round it.
const SeccompProgram& supervising_filter(const Supervision& supervision);
/// Stands in for `Guard::unix_sockets` where a command cannot have a supervisor.
const SeccompProgram& filter_without_unix_sockets();

}  // namespace galley::sandbox
