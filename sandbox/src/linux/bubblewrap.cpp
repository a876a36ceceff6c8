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

void add_isolation(Options& options, bool as_root) {
  options.add({"--unshare-pid", "--unshare-ipc", "--as-pid-1", "--die-with-parent"});
  options.add({"--new-session", "--cap-drop", "ALL"});
  if (!as_root) return;
  // Root keeps the right to edit other users' files in the draft, but not to mount.
  for (const char* capability : {"CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN"}) {
    options.add({"--cap-add", capability});
  }
}

void add_entries(Options& options, const std::vector<HostEntry>& entries) {
  for (const HostEntry& entry : entries) {
    if (entry.link_target.empty()) {
      options.add({"--ro-bind-try", entry.path, entry.path});
    } else {
      options.add({"--symlink", entry.link_target, entry.path});
    }
  }
}

void add_system(Options& options, const MountPlan& plan) {
  if (plan.system_entries.empty()) options.add({"--ro-bind", "/", "/"});
  add_entries(options, plan.system_entries);
  options.add({"--dev", "/dev", "--proc", "/proc"});
  if (plan.as_root) options.add({"--remount-ro", "/proc"});
  options.add({"--bind", plan.temp, "/tmp", "--bind", plan.temp, "/var/tmp"});
  options.add_empty_folder("/run");
}

/// Keeps the way to a mount point out of the writable temp folder. Otherwise one command could
/// put a link there, for bubblewrap to follow when it sets up the next.
void shield_parent(Options& options, const std::string& target) {
  const std::string_view replaced = replaced_folder_of(target);
  if (!replaced.ends_with("/tmp")) return;
  const auto names = components(relative_to(target, replaced));
  if (names.size() > 1) options.add_empty_folder(join(replaced, names.front()));
}

}  // namespace

std::string_view replaced_folder_of(std::string_view path) {
  for (const char* folder : {"/tmp", "/var/tmp", "/run", "/dev"}) {
    if (is_within(path, folder)) return folder;
  }
  return "";
}

std::vector<std::string> bubblewrap_options(const MountPlan& plan) {
  Options options;
  add_isolation(options, plan.as_root);
  add_system(options, plan);
  shield_parent(options, plan.home);
  for (const Binding& binding : plan.bindings) {
    const auto holds_it = [&](const Binding& other) {
      return other.target != binding.target && is_within(binding.target, other.target);
    };
    if (std::ranges::none_of(plan.bindings, holds_it)) shield_parent(options, binding.target);
  }
  if (!plan.home.empty()) {
    options.add_empty_folder(plan.home);
    add_entries(options, plan.home_entries);
  }
  for (const Binding& binding : plan.bindings) {
    options.add({binding.writable ? "--bind" : "--ro-bind", binding.source, binding.target});
  }
  for (const std::string& folder : plan.hidden_folders) {
    // Git would take an empty folder for a deletion of what it tracks there.
    options.add_empty_folder(folder, "0000");
  }
  for (const std::string& file : plan.hidden_files) {
    options.add({"--ro-bind", "/dev/null", file});
  }
  if (!plan.system_entries.empty()) options.add({"--remount-ro", "/"});
  options.add({"--chdir", plan.working_folder});
  return std::move(options).finish();
}

}  // namespace galley::sandbox
