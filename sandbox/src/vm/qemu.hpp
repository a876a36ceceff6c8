#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "galley/sandbox/vm.hpp"

namespace galley::sandbox::vm {

enum class Accelerator : std::uint8_t { kvm, emulation };

/// The files of one VM on this computer.
struct Files {
  std::string boot_script;
  /// The root file system is this read-only image, with the changes on `disk` on top.
  std::string root;
  std::string disk;
};

struct QemuExit {
  Outcome outcome;
  /// This is the end of what bubblewrap, QEMU and the kernel have printed.
  std::string console;
};

/// Runs QEMU inside bubblewrap, where it has no network and no files but its own and the VM's. So
/// a share is read-only even to a guest that has taken over its kernel, or QEMU.
class Qemu {
 public:
  /// Throws, naming the fix, if a program or the system is missing.
  explicit Qemu(const VmOptions& options);

  /// Returns once the VM has ended. The executor inside reads and writes `stream`.
  QemuExit run(const MachineSpec& spec, const Files& files, Accelerator accelerator, int stream,
               const std::stop_token& stop) const;
  /// Whether the kernel, on its own, gets to the end of its boot within a few seconds under KVM.
  bool boots_with_kvm(const std::stop_token& stop) const;

 private:
  std::vector<std::string> bubblewrap_words(Accelerator accelerator) const;
  std::vector<std::string> qemu_words(Accelerator accelerator) const;

  std::string system_folder_;
  std::string qemu_;
  std::string bubblewrap_;
};

}  // namespace galley::sandbox::vm
