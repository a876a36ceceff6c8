#include "galley/sandbox/tool_folders.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "confinement/home/known_folders.hpp"
#include "confinement/host_view.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/roots.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

bool has_entry(const std::string& folder, std::initializer_list<const char*> names) {
  std::error_code unreadable;
  return std::ranges::any_of(
      names, [&](const char* name) { return fs::exists(join(folder, name), unreadable); });
}

/// Programs in `bin` need what is in these folders beside it.
constexpr std::array parts_of_a_prefix = {"bin",   "boot",    "conf", "include", "lib",
                                          "lib64", "libexec", "sbin", "share"};

/// A virtualenv, a conda environment, a JDK and Go hold nothing but their own files.
bool is_whole_toolchain(const std::string& folder) {
  return has_entry(folder, {"pyvenv.cfg", "conda-meta", "lib/modules", "pkg/tool"});
}

bool looks_like_a_project(const std::string& folder) {
  return has_entry(folder, {".git", ".env"});
}

constexpr const char* alternatives_folder = "/etc/alternatives";

bool is_program(const std::string& path) {
  std::error_code unreadable;
  const fs::file_status status = fs::status(path, unreadable);
  return fs::is_regular_file(status) &&
         (status.permissions() & fs::perms::owner_exec) != fs::perms::none &&
         !name_of(path).starts_with('.');
}

std::vector<std::string> absolute_paths_in(const std::string& list) {
  return search_path({{"PATH", list}});
}

std::vector<std::string> outermost(const std::set<std::string>& paths) {
  std::vector<std::string> kept;
  for (const std::string& path : paths) {
    if (!is_within_any(path, kept)) kept.push_back(path);
  }
  return kept;
}

class ToolFinder {
 public:
  ToolFinder(const UserFolders& user, const Environment& environment,
             const std::vector<std::string>& roots)
      : user_(user), environment_(environment), roots_(roots), secrets_(user.secrets()) {}

  ToolFolders find() && {
    written_.insert(user_.home);
    result_.spellings = paths_in("HOME");
    std::ranges::for_each(movable_folders, [&](const auto& folder) { locate_movable(folder); });
    std::ranges::for_each(known_caches, [&](const auto path) { follow_moved_folder(path); });
    result_.written = {written_.begin(), written_.end()};
    result_.replaced = outermost(written_);
    for (const std::string_view path : known_caches) {
      add(expand(path), caches_);
    }
    for (const std::string_view path : known_toolchains) {
      add(expand(path), toolchains_);
    }
    for (const std::string_view variable : toolchain_variables) {
      std::ranges::for_each(paths_in(variable), [&](const auto& path) { add(path, toolchains_); });
    }
    for (const std::string& folder : search_path(environment_)) {
      add_folder_of_programs(folder);
    }
    add_folder_of_programs(alternatives_folder);
    result_.named_in_projects = {expand("$PNPM_HOME/store")};
    result_.toolchains = outermost(toolchains_);
    std::erase_if(caches_,
                  [&](const auto& path) { return is_within_any(path, result_.toolchains); });
    result_.caches = outermost(caches_);
    return std::move(result_);
  }

 private:
  std::vector<std::string> paths_in(std::string_view variable) const {
    const auto found = environment_.find(std::string(variable));
    return absolute_paths_in(found != environment_.end() ? found->second : "");
  }

  std::string expand(std::string_view path) const {
    if (!path.starts_with('$')) return join(user_.home, path);
    const size_t end = std::min(path.find('/'), path.size());
    return movable_.at(path.substr(1, end - 1)) + std::string(path.substr(end));
  }

  void locate_movable(const MovableFolder& folder) {
    const std::vector<std::string> moved = paths_in(folder.variable);
    const std::string spelled = moved.empty() ? expand(folder.usual_path) : moved.front();
    movable_[folder.variable] = spelled;
    if (add_written(spelled) && !moved.empty()) result_.variables.emplace_back(folder.variable);
  }

  /// People move a folder such as `~/.m2` to another disk, and leave a link.
  void follow_moved_folder(std::string_view cache) {
    const std::string folder = join(user_.home, components(cache).front());
    std::error_code missing;
    if (!cache.starts_with('$') && fs::is_symlink(folder, missing)) add_written(folder);
  }

  bool add_written(const std::string& spelled) {
    const std::string path = resolve_links(spelled);
    const bool is_in_home = is_within(path, user_.home);
    if (is_within_any(path, roots_) || (!is_in_home && is_shared_folder(path, user_))) return false;
    written_.insert(path);
    result_.spellings.push_back(spelled);
    return true;
  }

  /// Whether showing all of a path would show more than tools, or is needless.
  bool is_unsuitable(const std::string& path) const {
    const auto holds = [&](const std::string& other) { return is_within(other, path); };
    return is_within_any(path, roots_) || is_within_any(path, secrets_) ||
           is_shared_folder(path, user_) || std::ranges::any_of(roots_, holds) ||
           (is_system_path(path) && !is_within_any(path, result_.replaced));
  }

  void add(const std::string& spelled, std::set<std::string>& folders) {
    std::error_code unreadable;
    const fs::file_status status = fs::status(spelled, unreadable);
    if (!fs::is_directory(status) && !fs::is_regular_file(status)) return;
    const std::string path = resolve_links(spelled);
    if (path != spelled) result_.spellings.push_back(spelled);
    if (is_unsuitable(path)) return;
    if (fs::is_directory(status)) {
      folders.insert(path);
    } else {
      result_.files.push_back(path);
    }
  }

  bool is_in_a_project(std::string_view folder) const {
    for (; !is_shared_folder(std::string(folder), user_); folder = parent_of(folder)) {
      if (looks_like_a_project(std::string(folder))) return true;
    }
    return false;
  }

  void add_prefix_of(std::string_view folder) {
    if (name_of(folder) != "bin" && name_of(folder) != "sbin") return;
    const std::string prefix(parent_of(folder));
    if (is_system_path(prefix) || is_within_any(prefix, outermost(toolchains_))) return;
    if (is_whole_toolchain(prefix)) {
      add(prefix, toolchains_);
      return;
    }
    const bool holds_state = std::ranges::any_of(
        written_, [&](const std::string& written) { return is_within(written, prefix); });
    if (holds_state || is_in_a_project(prefix)) return;
    for (const char* name : parts_of_a_prefix) {
      if (!looks_like_a_project(join(prefix, name))) add(join(prefix, name), toolchains_);
    }
  }

  void add_folder_of_programs(const std::string& spelled) {
    const std::string folder = resolve_links(spelled);
    if (folder != spelled) result_.spellings.push_back(spelled);
    // The system's own links lead out only through its alternatives, and there are thousands.
    const bool may_lead_out = !is_system_path(folder) || folder == "/usr/local/bin" ||
                              folder == alternatives_folder ||
                              is_within_any(folder, result_.replaced);
    if (!may_lead_out || is_within_any(folder, roots_)) return;
    const bool shows_programs_alone =
        !is_system_path(folder) && (looks_like_a_project(folder) || is_unsuitable(folder));
    if (!shows_programs_alone) add(folder, toolchains_);
    add_prefix_of(folder);
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
      // Most alternatives are manual pages, and reading their links would slow every start.
      if (entry.path().native().ends_with(".gz")) continue;
      if (entry.is_symlink(unreadable)) {
        if (folder != alternatives_folder || !is_system_path(fs::read_symlink(entry, unreadable)))
          add_linked_program(entry.path());
      } else if (shows_programs_alone && is_program(entry.path())) {
        add(entry.path(), toolchains_);
      }
    }
  }

  void add_linked_program(const std::string& link) {
    std::error_code dangling;
    const std::string program = fs::canonical(link, dangling);
    if (dangling || !is_program(program) || is_system_path(program)) return;
    add_prefix_of(parent_of(program));
    add(link, toolchains_);
  }

  const UserFolders& user_;
  const Environment& environment_;
  const std::vector<std::string>& roots_;
  const std::vector<std::string> secrets_;
  std::map<std::string_view, std::string> movable_;
  std::set<std::string> written_;
  std::set<std::string> toolchains_;
  std::set<std::string> caches_;
  ToolFolders result_;
};

}  // namespace

ToolFolders ToolFolders::find(const UserFolders& user, const Environment& environment,
                              const std::vector<std::string>& roots) {
  return ToolFinder(user, environment, roots).find();
}

}  // namespace galley::sandbox
