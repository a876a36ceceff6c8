#pragma once

#include <sys/types.h>

#include "machine/wire.hpp"

namespace galley::sandbox::executor {

/// Who commands run as.
struct User {
  uid_t id = 0;
  gid_t group = 0;
  /// The kernel counts the user's processes outside the container too, as under Docker's daemon.
  bool has_other_processes = false;
};

/// Makes the kernel kill this process and its children, and not the executor, when memory runs out.
void volunteer_for_out_of_memory_kill();

/// Makes this process the user, with no capabilities and no way to gain any.
void become(const User& user);

/// Applies the limits that the kernel can keep without a cgroup, to this process and its children.
/// Call it after `become`.
void apply_limits(const wire::Request& request, const User& user, unsigned first_cpu);

/// Returns how many processors this process can use.
std::uint64_t available_cpus();

}  // namespace galley::sandbox::executor
