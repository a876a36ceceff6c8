#pragma once

#include "confinement/rights.hpp"
#include "linux/seccomp/pending_syscall.hpp"

namespace galley::sandbox {

/// Carries out a command's `chmod`, `chown` or `utimensat` if it may write the file. Landlock does
/// not restrict these calls.
void change_metadata(const PendingSyscall& pending, const Rights& rights);

}  // namespace galley::sandbox
