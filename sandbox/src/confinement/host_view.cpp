#include "confinement/host_view.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "galley/sandbox/paths.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

/// Commands have their own in place of each of these, or none.
const std::vector<std::string> folders_of_the_sandbox = {"/dev", "/proc", "/run", "/tmp",
                                                         "/var/tmp"};

using Links = std::map<std::string, std::string>;

/// Adds each link that resolving a path passes through. A loop of links ends, since each is added
/// once.
void collect_links(const std::string& spelled, Links& links) {
  std::string reached = "/";
  for (const std::string_view name : components(spelled)) {
    const std::string path = join(reached, name);
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    if (!no_link && links.emplace(path, target).second) collect_links(reached / target, links);
    reached = no_link && name != ".." && name != "." ? path : resolve_links(path);
  }
}

Links links_on_the_way(const std::string& spelled) {
  Links links;
  if (!system::is_surely_resolved(spelled)) collect_links(spelled, links);
  return links;
}

class HostViewBuilder {
 public:
  HostViewBuilder(const DraftBackend& draft, const Policy& policy)
      : draft_(draft), policy_(policy) {
    view_.hidden = policy.hidden;
    if (policy.home) view_.replaced = policy.home->tools().replaced;
    std::erase(view_.replaced, "/");
  }

  HostView build(Access access, const std::string& home_prefix) && {
    view_.home_prefix = home_prefix;
    resolve_grants();
    choose_stand_ins();
    if (policy_.home) add_tools(policy_.home->tools());
    for (const std::string& root : policy_.roots) {
      if (const auto worktree = worktree_around(root, draft_.layers())) add_readable(*worktree);
    }
    for (const std::string& path : granted_) {
      add_readable(path);
    }
    for (const std::string& path : policy_.rules.reach.writable) {
      if (!is_plain(path)) continue;
      add_readable(path);
      if (access == Access::read_only) continue;
      view_.writable.push_back(path);
      readable_.insert(path);
    }
    hold_folders_above_hidden();
    for (const std::string& path : readable_) {
      if (!is_within_any(path, view_.readable)) view_.readable.push_back(path);
    }
    return std::move(view_);
  }

 private:
  /// A command may have turned a path into a link, from a wider writable folder.
  static bool is_plain(const std::string& path) {
    std::error_code unreadable;
    return fs::exists(path, unreadable) && resolve_links(path) == path;
  }

  /// Renaming a folder would take a hidden path in it from under the next command's cover. A
  /// writable path is a mount point, which cannot be renamed.
  void hold_folders_above_hidden() {
    if (policy_.confiner == Confiner::landlock || policy_.confiner == Confiner::seatbelt) return;
    std::set<std::string> folders;
    for (const std::string& path : view_.hidden) {
      if (!is_within_any(path, view_.writable) || locate(draft_.layers(), path) || !is_plain(path))
        continue;
      for (std::string above(parent_of(path)); above != "/" && is_within_any(above, view_.writable);
           above = std::string(parent_of(above))) {
        if (!is_within_any(above, view_.hidden) && std::ranges::count(view_.writable, above) == 0)
          folders.insert(above);
      }
    }
    view_.writable.insert(view_.writable.end(), folders.begin(), folders.end());
  }

  void choose_stand_ins() {
    // Only one mention goes, so a file that `sandbox.hide` also lists stays hidden.
    for (const std::string& path : policy_.user.tool_credentials()) {
      const auto mention = std::ranges::find(view_.hidden, path);
      if (mention != view_.hidden.end() && granted_.contains(path)) view_.hidden.erase(mention);
    }
    for (StandIn stand_in : policy_.rules.stand_ins) {
      const std::string folder(parent_of(stand_in.path));
      add_links_to(folder);
      stand_in.path = join(resolve_links(folder), name_of(stand_in.path));
      const std::string real_file = resolve_links(stand_in.path);
      if (locate(draft_.layers(), stand_in.path)) continue;
      if (granted_.contains(real_file) && !is_within_any(real_file, view_.hidden)) {
        add_links_to(stand_in.path);
        continue;
      }
      view_.stand_ins.push_back(stand_in);
      if (!locate(draft_.layers(), real_file)) view_.hidden.push_back(real_file);
    }
    std::ranges::sort(view_.hidden);
  }

  void add_tools(const ToolFolders& tools) {
    const bool has_overlays = view_.is_home_in_place();
    for (const auto* paths : {&tools.toolchains, &tools.files}) {
      std::ranges::for_each(*paths, [&](const std::string& path) { add_readable(path); });
    }
    if (has_overlays)
      std::ranges::for_each(tools.caches, [&](const std::string& path) { add_readable(path); });
    for (const std::string& spelled : tools.spellings) {
      if (has_overlays || !is_within_any(resolve_links(spelled), tools.caches))
        add_links_to(spelled);
    }
  }

  void resolve_grants() {
    for (const std::string& spelled : policy_.rules.reach.readable) {
      if (has_untrusted_link(spelled)) continue;
      granted_.insert(resolve_links(spelled));
      add_links_to(spelled);
    }
    if (policy_.home) add_links_in_home();
  }

  /// The user knows a folder on another disk by its link, such as `~/data`.
  void add_links_in_home() {
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(policy_.user.home, unreadable)) {
      if (!entry.is_symlink(unreadable)) continue;
      const std::string target = resolve_links(entry.path());
      const auto overlaps = [&](const std::string& path) {
        return is_within(path, target) || is_within(target, path);
      };
      if (std::ranges::any_of(granted_, overlaps) || std::ranges::any_of(policy_.roots, overlaps))
        add_links_to(entry.path());
    }
  }

  /// A link that a command could have made must not lead a grant elsewhere.
  bool has_untrusted_link(const std::string& spelled) const {
    const auto is_untrusted = [&](const auto& link) {
      return locate(draft_.layers(), link.first) ||
             is_within_any(link.first, policy_.rules.reach.writable);
    };
    return std::ranges::any_of(links_on_the_way(spelled), is_untrusted);
  }

  void add_readable(const std::string& path) {
    if (is_within_any(path, view_.hidden) || locate(draft_.layers(), path)) return;
    std::error_code unreadable;
    const fs::file_status status = fs::symlink_status(path, unreadable);
    if (fs::is_symlink(status)) {
      view_.links[path] = fs::read_symlink(path, unreadable);
    } else if (fs::is_directory(status) && holds_private_folder(path)) {
      add_entries_of(path);
    } else if (fs::is_directory(status) || fs::is_regular_file(status)) {
      readable_.insert(path);
    }
  }

  /// The folders in which tools keep their state stay writable, even if `~` is made readable.
  bool holds_private_folder(const std::string& folder) const {
    const auto is_held = [&](const std::string& path) { return is_within(path, folder); };
    if (std::ranges::any_of(folders_of_the_sandbox, is_held)) return true;
    if (!policy_.home) return false;
    const ToolFolders& tools = policy_.home->tools();
    return std::ranges::any_of(tools.written, is_held) &&
           !is_within_any(folder, tools.toolchains) && !is_within_any(folder, tools.caches);
  }

  void add_entries_of(const std::string& folder) {
    if (std::ranges::count(folders_of_the_sandbox, folder) > 0) return;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
      add_readable(entry.path());
    }
  }

  void add_links_to(const std::string& spelled) {
    for (const auto& [path, text] : links_on_the_way(spelled)) {
      if (!locate(draft_.layers(), path)) view_.links.emplace(path, text);
    }
  }

  const DraftBackend& draft_;
  const Policy& policy_;
  std::set<std::string> granted_;
  std::set<std::string> readable_;
  HostView view_;
};

}  // namespace

bool HostView::shows(const std::string& path) const {
  if (is_within_any(path, hidden)) return false;
  return is_within_any(path, readable) || (is_system_path(path) && !is_replaced(path));
}

bool HostView::is_replaced(const std::string& path) const {
  return is_within_any(path, replaced);
}

std::string HostView::in_private_home(const std::string& path) const {
  return is_replaced(path) ? home_prefix + path : path;
}

HostView view_of_host(const DraftBackend& draft, const Policy& policy, Access access,
                      const std::string& home_prefix) {
  return HostViewBuilder(draft, policy).build(access, home_prefix);
}

const std::vector<std::string>& linux_system_folders() {
  static const std::vector<std::string> folders = {
      // Programs, libraries and settings
      "/bin", "/etc", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/sbin", "/sys", "/usr",
      // Other package managers
      "/gnu/store", "/home/linuxbrew/.linuxbrew", "/nix", "/run/current-system", "/snap",
      "/var/lib/snapd/snap",
      // The parts of /var that describe what is installed. The rest holds servers' data and logs.
      "/var/cache/fontconfig", "/var/lib/alternatives", "/var/lib/ca-certificates", "/var/lib/dpkg",
      "/var/lib/gems", "/var/lib/ghc", "/var/lib/pacman/local", "/var/lib/rpm", "/var/lib/texmf"};
  return folders;
}

bool is_system_path(const std::string& path) {
  return is_within_any(path, linux_system_folders()) ||
         is_within_any(path, {"/Library", "/System", "/private/etc"});
}

}  // namespace galley::sandbox
