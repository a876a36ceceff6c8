#include <unistd.h>

#include <fstream>
#include <optional>
#include <sstream>
#include <vector>

#include "galley/sandbox/confiner.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/vm.hpp"
#include "vm/qemu.hpp"
#include "vm/scripts.hpp"
#include "vm/vm_files.hpp"

namespace galley::sandbox {
namespace vm {
namespace {

/// `sandbox/vm/boot.sh` prints these.
constexpr std::string_view stopped_mark = "galley: stopped";
constexpr std::string_view bad_disk_mark = "galley: bad disk";

/// Remembers whether KVM boots a kernel, until this computer restarts. Some computers that are VMs
/// themselves have a `/dev/kvm` that opens, and under which no guest gets anywhere.
class KvmRecord {
 public:
  explicit KvmRecord(const std::string& system_folder) : path_(join(system_folder, "kvm")) {
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_;
  }

  /// Returns nothing if only a trial can tell.
  std::optional<Accelerator> known() const {
    if (::access("/dev/kvm", R_OK | W_OK) != 0) return Accelerator::emulation;
    std::string boot;
    bool works = false;
    if (!(std::ifstream(path_) >> boot >> works) || boot != boot_) return std::nullopt;
    return works ? Accelerator::kvm : Accelerator::emulation;
  }

  Accelerator find_by_trial(const Qemu& qemu, const std::stop_token& stop) const {
    const bool works = qemu.boots_with_kvm(stop);
    if (!stop.stop_requested()) std::ofstream(path_) << boot_ << ' ' << works << '\n';
    return works ? Accelerator::kvm : Accelerator::emulation;
  }

 private:
  std::string path_;
  std::string boot_;
};

/// The registers and the stack that follow a kernel's panic say nothing to a user.
std::string last_words(const std::string& console) {
  constexpr size_t most_lines = 6;
  std::vector<std::string> lines;
  std::istringstream text(console);
  for (std::string line; std::getline(text, line);) {
    // The guest wrote this, and it goes to a terminal.
    std::erase_if(line, [](char character) { return character < ' ' || character > '~'; });
    if (!line.empty()) lines.push_back(line);
    if (lines.size() > most_lines) lines.erase(lines.begin());
    if (line.find("Kernel panic") != std::string::npos) break;
  }
  std::string words;
  for (const std::string& line : lines) {
    words += "\n  " + line;
  }
  return words;
}

std::string fix_for(const std::string& console, const Files& files) {
  const auto says = [&](std::string_view text) { return console.find(text) != std::string::npos; };
  if (console.starts_with("bwrap:") && (says("namespace") || says("uid map") || says("loopback")))
    return "QEMU runs inside bubblewrap, which needs user namespaces. " + how_to_allow_namespaces();
  if (says("cannot set up guest memory") || says("deadlocked on memory"))
    return "Set sandbox.memory_mb to an amount that this computer has, and commands can live in.";
  if (says(bad_disk_mark)) {
    return fmt::format(
        "The VM's disk is damaged. Delete {}, which loses only the installed packages.",
        files.disk);
  }
  if (console.starts_with("qemu") || console.starts_with("bwrap:"))
    return "The VM needs QEMU 6.2 or later, with virtio and 9p, and bubblewrap 0.5 or later.";
  return "If that happens again, run: galley build-vm";
}

class Driver final : public MachineDriver {
 public:
  explicit Driver(const VmOptions& options)
      : options_(options), qemu_(options), kvm_(options.system_folder) {}

  Confiner kind() const override { return Confiner::vm; }

  std::string describe() const override {
    const std::optional<Accelerator> accelerator = kvm_.known();
    if (!accelerator) return "vm (QEMU)";
    return accelerator == Accelerator::kvm ? "vm (QEMU, KVM)" : "vm (QEMU, emulated)";
  }

  void run(const MachineSpec& spec, int stream, const std::stop_token& stop) override {
    const Files files = prepare_files(options_, spec.state_folder);
    std::optional<Accelerator> accelerator = kvm_.known();
    if (!accelerator) accelerator = kvm_.find_by_trial(qemu_, stop);
    const auto [outcome, console] = qemu_.run(spec, files, *accelerator, stream, stop);
    if (outcome.ending == Ending::stopped || console.find(stopped_mark) != std::string::npos)
      return;
    throw Error("The VM ended unexpectedly, and QEMU with status {}.{}\n{}", outcome.status,
                last_words(console), fix_for(console, files));
  }

 private:
  VmOptions options_;
  Qemu qemu_;
  KvmRecord kvm_;
};

}  // namespace
}  // namespace vm

std::string vm_system_folder(const UserFolders& user) {
  return join(user.galley_state, "vm");
}

std::string_view vm_build_script() {
  return vm::build_script;
}

std::string find_kvm_obstacle(const VmOptions& options) {
  if (::access("/dev/kvm", F_OK) != 0)
    return "There is no /dev/kvm. Turn virtualization on in the firmware or the hypervisor.";
  if (::access("/dev/kvm", R_OK | W_OK) != 0) {
    return "You may not open /dev/kvm. On most systems this allows it, from your next login:\n"
           "  sudo usermod --append --groups kvm \"$USER\"";
  }
  const vm::KvmRecord record(options.system_folder);
  if (record.find_by_trial(vm::Qemu(options), {}) == vm::Accelerator::kvm) return "";
  return "No kernel boots under KVM here. If this computer is a VM, allow nested virtualization.";
}

std::shared_ptr<MachineDriver> vm_driver(const VmOptions& options) {
  return std::make_shared<vm::Driver>(options);
}

}  // namespace galley::sandbox
