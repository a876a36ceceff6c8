#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "galley/sandbox/machine.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::sandbox {

/// `sandbox/vm/boot.sh` makes this folder of the VM's own disk the `TMPDIR` of commands.
inline constexpr const char* vm_temp_folder = "/var/tmp";

struct VmOptions {
  /// This folder holds the kernel and the root file system that `vm_build_script` has made.
  std::string system_folder;
  /// QEMU and bubblewrap are looked for on this environment's `PATH`, and get none of it.
  Environment environment;
};

/// Returns the folder in which Galley keeps the system that VMs boot.
std::string vm_system_folder(const UserFolders& user);
/// Returns a script for `sh` that builds that system. Its arguments are the folder, and then the
/// names of further Debian packages.
std::string_view vm_build_script();

/// Returns why VMs are emulated on this computer, with the fix, or "" if KVM runs them. It boots a
/// kernel to find out, which takes a few seconds, and later VMs go by the result.
std::string find_kvm_obstacle(const VmOptions& options);

/// Throws, naming the fix, if a program or the system is missing.
std::shared_ptr<MachineDriver> vm_driver(const VmOptions& options);

}  // namespace galley::sandbox
