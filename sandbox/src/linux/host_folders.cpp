#include "linux/host_folders.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "galley/sandbox/paths.hpp"
#include "linux/descriptors.hpp"
#include "linux/namespaces.hpp"

namespace galley::sandbox {
namespace {

Fd open_host_folder(const char* path) {
  return Fd(::open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

/// An overlay that cannot be written needs two layers, so `empty` is the second. Linux refuses a
/// folder with a mount below it, and some file systems. Returns the overlay's control.
Fd mount_read_only_overlay(const std::string& target, const Fd& empty) {
  const Fd content = open_host_folder(target.c_str());
  std::array<char, 96> options{};
  // With `xino`, each mount would add a line to the kernel's log.
  fmt::format_to_n(options.data(), options.size() - 1,
                   "xino=off,lowerdir=/proc/self/fd/{}:/proc/self/fd/{}", content.get(),
                   empty.get());
  if (::mount("galley", target.c_str(), "overlay", MS_RDONLY, options.data()) != 0) return {};
  Fd control = control_of_mount(open_host_folder(target.c_str()));
  // An overlay that cannot be refreshed would show later commands old files.
  if (!control) ::umount2(target.c_str(), MNT_DETACH);
  return control;
}

/// These hold only the kernel's own files, or images that cannot change. All have mounts below.
const std::vector<std::string> folders_without_sockets = {"/sys", "/snap", "/var/lib/snapd/snap"};

/// The empty layer has to be mounted somewhere until the overlays are.
constexpr const char* place_of_empty_layer = "/dev/pts";

/// Whether a host path, as it is bound, can lead to a socket that the user has not asked for.
bool may_show_sockets(const Binding& binding) {
  using std::filesystem::file_type;
  std::error_code unknown;
  const file_type type = std::filesystem::status(binding.source, unknown).type();
  return type != file_type::regular && (type == file_type::directory || !binding.writable) &&
         !is_within_any(binding.source, folders_without_sockets);
}

bool is_installed_software(const std::string& path, const Policy& policy) {
  return is_system_path(path) ||
         (policy.home && (is_within_any(path, policy.home->tools().toolchains) ||
                          is_within_any(path, policy.home->tools().caches)));
}

/// An overlay remembers what it has looked up, and so may miss the user's later edits.
bool suits_overlay(const Binding& binding, const LaunchContext& context, const Command& command) {
  // A search is shown the real workspace because that is quicker than an overlay.
  if (binding.writable || locate(context.draft.layers(), binding.source)) return false;
  const bool keeps_running = command.timeout.count() == 0;
  return !keeps_running || is_installed_software(binding.source, context.policy);
}

}  // namespace

bool is_private(const Binding& binding, const LaunchContext& context) {
  const DraftBackend& draft = context.draft;
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    if (is_within(binding.source, draft.view_path(layer))) return true;
  }
  if (context.policy.home && is_within(binding.source, context.policy.home->files())) return true;
  if (binding.target == exclusive_folder_mount_point) return true;
  return std::ranges::count(draft.caches(), binding.source, &PrivateCache::private_path) > 0;
}

HostFolderOverlays::HostFolderOverlays(const LaunchContext& context, const Command& command,
                                       const MountPlan& plan)
    : covers_all_(context.has_namespaces()) {
  if (!context.has_namespaces()) return;
  // Bubblewrap has to find these as they are, so no overlay may lie above one.
  std::vector<std::string> direct = {plan.temp};
  if (context.policy.home) direct.push_back(context.policy.home->files());
  for (const Binding& binding : plan.bindings) {
    if (is_private(binding, context) || !may_show_sockets(binding)) {
      if (binding.writable || binding.source != binding.target) direct.push_back(binding.source);
    } else if (suits_overlay(binding, context, command)) {
      add(binding.source);
    } else {
      direct.push_back(binding.source);
      covers_all_ = false;
    }
  }
  const auto holds_direct = [&](const std::string& folder) {
    return std::ranges::any_of(direct, [&](const auto& path) { return is_within(path, folder); });
  };
  if (std::erase_if(folders_, holds_direct) > 0) covers_all_ = false;
}

void HostFolderOverlays::add(const std::string& folder) {
  if (is_within_any(folder, folders_)) return;
  std::erase_if(folders_, [&](const std::string& inner) { return is_within(inner, folder); });
  folders_.push_back(folder);
}

bool HostFolderOverlays::mount(int control_socket) const {
  if (folders_.empty()) return covers_all_;
  const bool has_empty_layer =
      ::unshare(CLONE_NEWNS) == 0 &&
      ::mount("empty", place_of_empty_layer, "tmpfs", MS_RDONLY, nullptr) == 0;
  const Fd empty = open_host_folder(place_of_empty_layer);
  bool has_covered_all = covers_all_;
  for (const std::string& folder : folders_) {
    const Fd control = has_empty_layer ? mount_read_only_overlay(folder, empty) : Fd();
    if (!control) has_covered_all = false;
    if (control_socket >= 0) send_fd(control_socket, control);
  }
  if (has_empty_layer) ::umount2(place_of_empty_layer, MNT_DETACH);
  return has_covered_all;
}

}  // namespace galley::sandbox
