#include "galley/sandbox/limits.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "limits/probes.hpp"

namespace galley::sandbox {
namespace {

using probes::bytes_per_mib;

/// Settings are in whole MiB, and zero would turn the limit off.
std::uint64_t in_whole_mebibytes(std::uint64_t bytes) {
  return std::max<std::uint64_t>(bytes / bytes_per_mib, 1) * bytes_per_mib;
}

std::uint64_t free_space_for_state() {
  std::filesystem::path folder = UserFolders::from_environment().galley_state;
  for (;; folder = folder.parent_path()) {
    std::error_code missing;
    const std::filesystem::space_info space = std::filesystem::space(folder, missing);
    if (!missing) return space.available;
    if (!folder.has_relative_path()) return 0;
  }
}

std::string describe_shortage(Resource resource) {
  if (resource == Resource::memory) {
    return "The machine had almost no memory left, and this command kept taking more. The user can "
           "close other programs, or turn this check off with sandbox.memory_mb = 0.";
  }
  return "The disk was almost full, and this command kept writing. Remove what it wrote. The user "
         "can free space, or turn this check off with sandbox.disk_mb = 0.";
}

}  // namespace

std::uint64_t default_memory_limit() {
  static const std::uint64_t limit = in_whole_mebibytes(probes::memory_capacity() / 4 * 3);
  return limit;
}

std::uint64_t default_process_limit() {
  static const std::uint64_t limit = std::min<std::uint64_t>(
      std::max(4096U, 512 * std::thread::hardware_concurrency()), probes::process_capacity() / 2);
  return limit;
}

std::uint64_t default_disk_limit() {
  // A disk that is nearly full now may be cleared later. Until then, the reserve protects it.
  static const std::uint64_t limit =
      in_whole_mebibytes(std::max(free_space_for_state() / 5 * 2, 1024 * bytes_per_mib));
  return limit;
}

bool has_delegated_cgroup() {
  return !probes::delegated_cgroup().empty();
}

std::string Overrun::describe() const {
  if (is_machine_short) return describe_shortage(resource);
  if (resource == Resource::disk) {
    return fmt::format(
        "Commands may together write {} MiB to the disk, and this one went over that. Remove what "
        "it wrote. The user can raise the limit with sandbox.disk_mb.",
        limit / bytes_per_mib);
  }
  const bool is_memory = resource == Resource::memory;
  const std::uint64_t unit = is_memory ? bytes_per_mib : 1;
  const std::string others =
      used_by_others < unit
          ? ""
          : fmt::format(" Others held {}{}.", used_by_others / unit, is_memory ? " MiB" : "");
  return fmt::format(
      "Commands may together use {} {}, and this one went over that.{} The user can raise the "
      "limit with {}.",
      limit / unit, is_memory ? "MiB of memory" : "processes and threads", others,
      is_memory ? "sandbox.memory_mb" : "sandbox.processes");
}

}  // namespace galley::sandbox
