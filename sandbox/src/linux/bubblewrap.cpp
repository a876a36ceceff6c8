#include <algorithm>
#include <set>

#include "galley/sandbox/paths.hpp"
#include "linux/mount_plan.hpp"

namespace galley::sandbox {
namespace {

class Options {
 public:
  void add(std::initializer_list<std::string_view> words) {
    words_.insert(words_.end(), words.begin(), words.end());
  }

  /// An empty folder, which turns read-only once everything has been mounted in it.
  void add_empty_folder(const std::string& path, const char* mode = "0755") {
    if (empty_folders_.insert(path).second) add({"--perms", mode, "--tmpfs", path});
  }

  std::vector<std::string> finish() && {
    for (const std::string& folder : empty_folders_) {
      add({"--remount-ro", folder});
    }
    return std::move(words_);
  }

 private:
  std::vector<std::string> words_;
  std::set<std::string> empty_folders_;
};

void add_capabilities(Options& options, std::initializer_list<const char*> capabilities) {
  for (const char* capability : capabilities) {
    options.add({"--cap-add", capability});
  }
}

void add_isolation(Options& options, bool as_root, bool is_resident) {
  options.add({"--unshare-pid", "--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL"});
  // Root keeps the right to edit other users' files in the draft, but not to mount.
  if (as_root || is_resident)
    add_capabilities(options, {"CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN"});
  if (!is_resident) return;
  add_capabilities(options, {"CAP_SYS_ADMIN", "CAP_SETPCAP", "CAP_SETFCAP"});
  // With any other id, bubblewrap would leave the user namespace that owns the mounts.
  if (!as_root) options.add({"--unshare-user", "--uid", "0", "--gid", "0"});
}

void add_own_folders(Options& options, const MountPlan& plan) {
  options.add({"--dev", "/dev", "--proc", "/proc"});
  if (plan.as_root) options.add({"--remount-ro", "/proc"});
  options.add({"--bind", plan.temp, "/tmp", "--bind", plan.temp, "/var/tmp"});
  options.add_empty_folder("/run");
}

/// Keeps the way to a mount point out of the writable temp folder. Otherwise one command could
/// put a link there, for bubblewrap to follow when it sets up the next. Returns false for a path
/// that lies directly in that folder.
bool shield_parent(Options& options, const std::string& target) {
  const std::string_view replaced = replaced_folder_of(target);
  if (!replaced.ends_with("/tmp")) return true;
  const auto names = components(relative_to(target, replaced));
  if (names.size() > 1) options.add_empty_folder(join(replaced, names.front()));
  return names.size() > 1;
}

bool lies_in_any(const std::string& path, const std::vector<Binding>& bindings) {
  return std::ranges::any_of(bindings, [&](const Binding& binding) {
    return binding.target != path && is_within(path, binding.target);
  });
}

bool is_in_private_folder(const MountPlan& plan, const std::string& path) {
  return std::ranges::any_of(plan.private_folders,
                             [&](const Binding& folder) { return is_within(path, folder.target); });
}

/// The private folders come last, since one may lie in a folder of the system.
std::vector<Binding> bindings_for_bubblewrap(const MountPlan& plan) {
  std::vector<Binding> bindings = plan.bindings;
  std::erase_if(bindings,
                [&](const auto& each) { return is_in_private_folder(plan, each.target); });
  bindings.insert(bindings.end(), plan.private_folders.begin(), plan.private_folders.end());
  return bindings;
}

}  // namespace

std::string_view replaced_folder_of(std::string_view path) {
  for (const char* folder : {"/tmp", "/var/tmp", "/run", "/dev"}) {
    if (is_within(path, folder)) return folder;
  }
  return "";
}

std::vector<std::string> bubblewrap_options(const MountPlan& plan, bool is_resident) {
  Options options;
  add_isolation(options, plan.as_root, is_resident);
  add_own_folders(options, plan);
  const std::vector<Binding> bindings = bindings_for_bubblewrap(plan);
  for (const Binding& binding : bindings) {
    if (!lies_in_any(binding.target, bindings)) shield_parent(options, binding.target);
  }
  for (const auto& [path, text] : plan.links) {
    if (lies_in_any(path, bindings) || !shield_parent(options, path)) continue;
    options.add({"--symlink", text, path});
  }
  for (const Binding& binding : bindings) {
    options.add({binding.writable ? "--bind" : "--ro-bind", binding.source, binding.target});
  }
  for (const std::string& folder : plan.hidden_folders) {
    // Git would take an empty folder for a deletion of what it tracks there.
    if (!is_in_private_folder(plan, folder)) options.add_empty_folder(folder, "0000");
  }
  for (const std::string& file : plan.hidden_files) {
    if (!is_in_private_folder(plan, file)) options.add({"--ro-bind", "/dev/null", file});
  }
  options.add({"--remount-ro", "/"});
  // Commands share a resident launcher's /dev, so none may leave a file there.
  if (is_resident) options.add({"--remount-ro", "/dev"});
  options.add({"--chdir", "/"});
  return std::move(options).finish();
}

}  // namespace galley::sandbox
