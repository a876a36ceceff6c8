#include "vm/qemu.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <thread>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox::vm {
namespace {

using Words = std::vector<std::string>;

constexpr size_t console_limit = 16000;
constexpr auto kvm_trial_time = std::chrono::seconds(6);
constexpr unsigned most_processors = 64;

/// QEMU gets the stream as descriptor 3, and writes the kernel's console to its standard output.
constexpr const char* move_stream_script = R"(exec "$@" 3<&0 </dev/null >&2)";

void append(Words& words, std::initializer_list<std::string> more) {
  words.insert(words.end(), more);
}

bool is_linux_on_x86_64() {
  utsname system{};
  return ::uname(&system) == 0 && std::string_view(system.sysname) == "Linux" &&
         std::string_view(system.machine) == "x86_64";
}

std::string require_program(const char* name, const char* package, const Environment& environment) {
  if (const auto program = find_program(name, environment)) return resolve_links(*program);
  throw Error("The VM needs {}, which is not on PATH. On Debian or Ubuntu: sudo apt install {}",
              name, package);
}

/// The kernel and the executor get room of their own, so that commands can use their whole limit.
std::uint64_t memory_mebibytes(const Limits& limits) {
  const std::uint64_t limit =
      (limits.memory_bytes > 0 ? limits.memory_bytes : default_memory_limit() / 3 * 4) >> 20U;
  return limit + limit / 24 + 192;
}

std::uint64_t processor_count(const Limits& limits) {
  const std::uint64_t all = std::clamp(std::thread::hardware_concurrency(), 1U, most_processors);
  return limits.cpus > 0 ? std::min<std::uint64_t>(limits.cpus, all) : all;
}

/// These paths are fixed, so no name of the user's has to be quoted for QEMU's options.
void add_files(Words& words, const MachineSpec& spec, const Files& files) {
  append(words, {"--ro-bind", files.root, "/vm/root", "--bind", files.disk, "/vm/disk"});
  append(words, {"--ro-bind", files.boot_script, "/vm/host/boot.sh"});
  append(words, {"--ro-bind", spec.executor, "/vm/host/executor"});
  append(words, {"--dir", "/vm/writable", "--dir", "/vm/temp"});
  for (size_t index = 0; index < spec.shares.size(); ++index) {
    const Share& share = spec.shares[index];
    const std::string place = fmt::format("/vm/host/shares/{}", index);
    if (share.is_writable) {
      const char* group = share.is_temp ? "temp" : "writable";
      append(words, {"--dir", place, "--bind", share.path, fmt::format("/vm/{}/{}", group, index)});
    } else {
      append(words, {"--ro-bind", share.path, place});
    }
  }
}

void add_export(Words& words, std::string_view name, std::string_view options) {
  append(words,
         {"-fsdev", fmt::format("local,id={0},path=/vm/{0},multidevs=remap,{1}", name, options)});
  append(words, {"-device", fmt::format("virtio-9p-pci,fsdev={0},mount_tag={0}", name)});
}

/// `sandbox/vm/boot.sh` finds each device by the name that it has here. None is a network card.
void add_devices(Words& words) {
  append(words, {"-drive", "if=none,id=system,format=raw,readonly=on,file=/vm/root"});
  append(words, {"-device", "virtio-blk-pci,drive=system,serial=system"});
  // By default a full disk would pause the VM, and every command would hang.
  append(words, {"-drive", "if=none,id=disk,format=raw,discard=unmap,werror=report,file=/vm/disk"});
  append(words, {"-device", "virtio-blk-pci,drive=disk,serial=disk"});
  add_export(words, "host", "security_model=none,readonly=on");
  add_export(words, "writable", "security_model=none");
  // QEMU makes no real socket or FIFO. This model keeps them, and links, as plain files.
  add_export(words, "temp", "security_model=mapped-file");
  append(words, {"-chardev", "socket,id=stream,fd=3"});
  append(words, {"-device", "virtio-serial-pci,max_ports=2"});
  append(words, {"-device", "virtserialport,chardev=stream"});
  append(words, {"-device", "virtio-balloon-pci,free-page-reporting=on"});
}

QemuExit run_to_exit(const Command& command, const std::stop_token& stop) {
  QemuExit exit;
  const auto keep_end = [&](std::string_view chunk) {
    exit.console += chunk;
    if (exit.console.size() > console_limit)
      exit.console.erase(0, exit.console.size() - console_limit);
  };
  exit.outcome = run_outside(command, {}, keep_end, stop);
  return exit;
}

}  // namespace

Qemu::Qemu(const VmOptions& options) : system_folder_(options.system_folder) {
  if (!is_linux_on_x86_64())
    throw Error("The VM runs only on Linux for x86-64. Choose another sandbox.runtime.");
  qemu_ = require_program("qemu-system-x86_64", "qemu-system-x86", options.environment);
  bubblewrap_ = require_program("bwrap", "bubblewrap", options.environment);
  for (const char* name : {"kernel", "initramfs", "root.squashfs"}) {
    if (!std::filesystem::exists(join(system_folder_, name)))
      throw Error("The VM has no system to boot in {}. Run: galley build-vm", system_folder_);
  }
}

/// The user becomes number 1000, as the agent is in the guest, so the agent owns the shared files.
Words Qemu::bubblewrap_words(Accelerator accelerator) const {
  Words words = {bubblewrap_, "--unshare-all", "--unshare-user", "--die-with-parent"};
  append(words, {"--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--clearenv"});
  append(words, {"--proc", "/proc", "--dev", "/dev"});
  if (accelerator == Accelerator::kvm) append(words, {"--dev-bind", "/dev/kvm", "/dev/kvm"});
  const std::string_view prefix = parent_of(parent_of(qemu_));
  for (const std::string& path : Words{"/usr", "/lib", "/lib64", "/etc/ld.so.cache", "/nix/store",
                                       join(prefix, "lib"), join(prefix, "share/qemu"), qemu_}) {
    append(words, {"--ro-bind-try", path, path});
  }
  append(words, {"--ro-bind", join(system_folder_, "kernel"), "/vm/kernel"});
  append(words, {"--ro-bind", join(system_folder_, "initramfs"), "/vm/initramfs"});
  return words;
}

/// A kernel that panics or reboots ends QEMU. The smaller `microvm` has no timer against which an
/// emulated kernel can measure its clock, and hangs when this computer is busy.
Words Qemu::qemu_words(Accelerator accelerator) const {
  Words words = {"--remount-ro", "/", "--", qemu_, "-nodefaults", "-no-user-config", "-no-reboot"};
  append(words, {"-display", "none", "-serial", "stdio", "-kernel", "/vm/kernel"});
  append(words, {"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"});
  append(words, {"-machine", "q35,sata=off,smbus=off,smm=off,vmport=off", "-cpu", "max"});
  append(words, {"-accel", accelerator == Accelerator::kvm ? "kvm" : "tcg,tb-size=256"});
  append(words, {"-append", "console=ttyS0 quiet panic=-1 no_timer_check"});
  return words;
}

QemuExit Qemu::run(const MachineSpec& spec, const Files& files, Accelerator accelerator, int stream,
                   const std::stop_token& stop) const {
  Words words = {"/bin/sh", "-c", move_stream_script, "sh"};
  std::ranges::move(bubblewrap_words(accelerator), std::back_inserter(words));
  add_files(words, spec, files);
  std::ranges::move(qemu_words(accelerator), std::back_inserter(words));
  append(words, {"-initrd", "/vm/initramfs", "-m", std::to_string(memory_mebibytes(spec.limits))});
  append(words, {"-smp", std::to_string(processor_count(spec.limits))});
  add_devices(words);
  return run_to_exit({.arguments = words, .folder = "/", .timeout = {}, .channel = stream}, stop);
}

bool Qemu::boots_with_kvm(const std::stop_token& stop) const {
  Words words = bubblewrap_words(Accelerator::kvm);
  std::ranges::move(qemu_words(Accelerator::kvm), std::back_inserter(words));
  append(words, {"-m", "256"});
  const QemuExit exit =
      run_to_exit({.arguments = words, .folder = "/", .timeout = kvm_trial_time}, stop);
  // Without an initramfs or a disk, the kernel's last step is to look for a root file system.
  return exit.console.find("Unable to mount root fs") != std::string::npos;
}

}  // namespace galley::sandbox::vm
