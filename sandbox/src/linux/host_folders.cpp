#include "linux/host_folders.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

Fd open_host_folder(const std::string& path) {
  return Fd(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

/// An overlay that cannot be written needs two layers, so `empty` is the second. Linux refuses a
/// folder with a mount below it, and some file systems.
bool mount_read_only_overlay(const std::string& target, const Fd& content, const Fd& empty) {
  std::array<char, 96> options{};
  // With `xino`, each mount would add a line to the kernel's log.
  fmt::format_to_n(options.data(), options.size() - 1,
                   "xino=off,lowerdir=/proc/self/fd/{}:/proc/self/fd/{}", content.get(),
                   empty.get());
  return ::mount("galley", target.c_str(), "overlay", MS_RDONLY, options.data()) == 0;
}

/// Returns an empty file system that covers no path. /dev/pts is borrowed for it, since commands
/// get one of their own.
Fd mount_empty_layer() {
  constexpr const char* place = "/dev/pts";
  if (::mount("empty", place, "tmpfs", MS_RDONLY, nullptr) != 0) return {};
  return Fd(::open(place, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

}  // namespace

bool is_private(const Binding& binding, const LaunchContext& context) {
  const DraftBackend& draft = context.draft;
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    if (is_within(binding.source, draft.view_path(layer))) return true;
  }
  return std::ranges::any_of(draft.caches(), [&](const PrivateCache& cache) {
    return binding.source == cache.private_path || binding.source == parent_of(cache.private_path);
  });
}

HostFolderOverlays::HostFolderOverlays(const LaunchContext& context, const MountPlan& plan) {
  covers_all_ = context.has_namespaces() && !plan.system_entries.empty();
  if (!context.has_namespaces()) return;
  for (const HostEntry& entry : plan.system_entries) {
    if (entry.link_target.empty()) add(entry.path, false);
  }
  const Reach& reach = context.policy.rules.reach;
  std::vector<std::string> uncovered = {plan.temp};
  for (const Binding& binding : plan.bindings) {
    const std::string& source = binding.source;
    // An overlay would hide the user's later edits from a command that keeps running.
    const bool must_stay_live = binding.writable || is_within_any(source, reach.readable) ||
                                locate(context.draft.layers(), source).has_value();
    const bool is_own = is_private(binding, context);
    if (is_own || must_stay_live) uncovered.push_back(source);
    // The user has asked for a socket that is itself a writable path.
    std::error_code unknown;
    if (is_own || (binding.writable && !std::filesystem::is_directory(source, unknown))) continue;
    add(source, must_stay_live);
  }
  const auto holds_uncovered = [&](const std::string& folder) {
    return std::ranges::any_of(uncovered,
                               [&](const auto& path) { return is_within(path, folder); });
  };
  if (std::erase_if(folders_, holds_uncovered) > 0) covers_all_ = false;
}

void HostFolderOverlays::add(const std::string& path, bool must_stay_live) {
  using std::filesystem::file_type;
  std::error_code unknown;
  const file_type type = std::filesystem::status(path, unknown).type();
  if (type == file_type::regular || type == file_type::not_found || is_within(path, "/sys")) return;
  if (type != file_type::directory || must_stay_live) {
    covers_all_ = false;
    return;
  }
  const std::string folder = resolve_links(path);
  if (is_within_any(folder, folders_)) return;
  std::erase_if(folders_, [&](const std::string& inner) { return is_within(inner, folder); });
  folders_.push_back(folder);
}

bool HostFolderOverlays::mount() const {
  if (folders_.empty()) return covers_all_;
  // Each command gets new overlays, which remember nothing of how the folders were before.
  if (::unshare(CLONE_NEWNS) != 0) return false;
  const Fd empty = mount_empty_layer();
  bool has_covered_all = covers_all_;
  for (const std::string& folder : folders_) {
    if (!mount_read_only_overlay(folder, open_host_folder(folder), empty)) has_covered_all = false;
  }
  return has_covered_all;
}

}  // namespace galley::sandbox
