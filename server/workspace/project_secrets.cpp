#include "workspace/project_secrets.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

#include "galley/sandbox/paths.hpp"
#include "secrets/files.hpp"
#include "secrets/variables.hpp"
#include "workspace/workspace.hpp"

namespace galley::workspace {
namespace {

namespace fs = std::filesystem;

/// A readable path can be a whole disk. The search takes the upper folders first.
constexpr size_t readable_names_limit = 200'000;
/// A walk that is no longer than this is repeated whenever it could find something.
constexpr std::chrono::milliseconds quick_walk(25);
constexpr int walk_rest_factor = 50;

bool is_own_secret_file(std::string_view path) {
  return secrets::holds_secrets(path) &&
         std::ranges::none_of(sandbox::components(path), secrets::is_folder_of_packages);
}

/// Returns the file's text, or none if it is the version that was `last` read.
std::string text_if_changed(const sandbox::ReadOnlyTree& tree, std::string_view path,
                            sandbox::Stat& last) {
  const sandbox::Stat stat = tree.stat(path);
  if (stat == last || stat.kind != sandbox::Kind::file) return "";
  const bool may_change_unseen = stat.changed + sandbox::clock_tick >= changes::now();
  std::string text = tree.open_file(path).read(secrets::secret_file_limit);
  last = may_change_unseen ? sandbox::Stat() : stat;
  return text;
}

/// Adds the paths of the files for secrets below a folder.
void collect_secret_files(const sandbox::ReadOnlyTree& tree, const std::string& folder,
                          std::vector<std::string>& paths) {
  for (const auto& [name, stat] : tree.children(folder)) {
    const std::string path = sandbox::join(folder, name);
    if (stat.kind != sandbox::Kind::folder) {
      if (secrets::holds_secrets(path)) paths.push_back(path);
    } else if (name != ".git" && !secrets::is_folder_of_packages(name) &&
               !changes::is_too_deep({0, path})) {
      collect_secret_files(tree, path, paths);
    }
  }
}

}  // namespace

ProjectSecrets::ProjectSecrets(Workspace& workspace) : workspace_(workspace) {
  known_->add(secrets::secrets_in_environment(sandbox::current_environment()));
}

/// Reads only the names in each folder, which is several times quicker than their metadata.
void ProjectSecrets::search(const std::string& top, size_t name_limit) {
  if (secrets::holds_secrets(top)) files_.try_emplace(top);
  std::deque<std::string> folders = {top};
  for (size_t names = 0; !folders.empty() && names < name_limit; folders.pop_front()) {
    std::error_code failure;
    for (fs::directory_iterator each(folders.front(), failure), end; !failure && each != end;
         each.increment(failure), ++names) {
      const std::string& path = each->path().native();
      const std::string_view name = sandbox::name_of(path);
      std::error_code gone;
      if (name == ".git") {
        files_.try_emplace(sandbox::join(path, "config"));
      } else if (!each->is_symlink(gone) && each->is_directory(gone)) {
        if (!secrets::is_folder_of_packages(name)) folders.push_back(path);
      } else if (secrets::holds_secrets(path)) {
        files_.try_emplace(path);
      }
    }
  }
}

void ProjectSecrets::walk_roots() {
  const Clock::time_point start = Clock::now();
  for (const sandbox::Layer& layer : workspace_.backend().layers()) {
    if (layer.is_detached) continue;
    if (layer.is_git_folder) {
      files_.try_emplace(sandbox::join(layer.path, "config"));
    } else {
      search(layer.path, std::string::npos);
      // Commands read the rest of a root's repository too.
      const auto worktree = sandbox::worktree_around(layer.path, workspace_.backend().layers());
      if (worktree && readable_.insert(*worktree).second) search(*worktree, readable_names_limit);
    }
  }
  const Clock::duration taken = Clock::now() - start;
  next_walk_ = taken < quick_walk ? start : start + taken * walk_rest_factor;
}

void ProjectSecrets::note_path(const sandbox::Place& place) {
  if (!is_own_secret_file(place.path)) return;
  const std::lock_guard lock(mutex_);
  files_.try_emplace(sandbox::join(workspace_.backend().layers()[place.layer].path, place.path));
}

void ProjectSecrets::expect_files(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (const auto place = sandbox::locate(workspace_.backend().layers(), path)) note_path(*place);
  }
}

bool ProjectSecrets::find_files_written_since(sandbox::Time start) {
  const sandbox::DraftBackend& backend = workspace_.backend();
  bool has_any = false;
  for (size_t layer = 0; layer < backend.layers().size(); ++layer) {
    if (backend.layers()[layer].is_detached || backend.layers()[layer].is_git_folder) continue;
    const sandbox::ReadOnlyTree& view = backend.view(layer);
    std::vector<std::string> paths;
    collect_secret_files(view, "", paths);
    for (const std::string& path : paths) {
      note_path({layer, path});
      const sandbox::Stat stat = view.stat(path);
      // A mirror's copy of the user's file may be as new, but has the same time of modification.
      has_any = has_any || (stat.changed + sandbox::clock_tick >= start &&
                            stat.modified != backend.real(layer).stat(path).modified);
    }
  }
  check_files();
  return has_any;
}

void ProjectSecrets::add_readable(const std::vector<std::string>& paths) {
  const std::lock_guard lock(mutex_);
  for (const std::string& path : paths) {
    if (readable_.insert(path).second) search(path, readable_names_limit);
  }
}

void ProjectSecrets::read_changed(const std::string& path, Versions& versions) {
  std::error_code missing;
  // An env file is often a link to one that several projects share.
  const fs::path target = fs::canonical(path, missing);
  if (!missing) {
    const sandbox::ReadOnlyTree folder(target.parent_path());
    known_->add(secrets::secrets_in_file(
        path, text_if_changed(folder, target.filename().native(), versions.real)));
  }
  const sandbox::DraftBackend& backend = workspace_.backend();
  if (const auto place = sandbox::locate(backend.layers(), path)) {
    known_->add(secrets::secrets_in_file(
        path, text_if_changed(backend.view(place->layer), place->path, versions.in_draft)));
  }
}

void ProjectSecrets::check_files() {
  const sandbox::DraftBackend& backend = workspace_.backend();
  const std::lock_guard lock(mutex_);
  for (const std::string& root : workspace_.jail().roots()) {
    const auto place = sandbox::locate(backend.layers(), root);
    if (!place) continue;
    for (const sandbox::ReadOnlyTree* tree :
         {&backend.real(place->layer),
          static_cast<const sandbox::ReadOnlyTree*>(&backend.view(place->layer))}) {
      for (const std::string& name : tree->list(place->path)) {
        if (secrets::holds_secrets(name)) files_.try_emplace(sandbox::join(root, name));
      }
    }
  }
  for (auto& [path, versions] : files_) {
    try {
      read_changed(path, versions);
    } catch (const std::runtime_error& failure) {
      // What Galley cannot read, its tools and commands cannot read either.
      spdlog::debug("cannot look for secrets in {}: {}", path, failure.what());
    }
  }
}

/// Finds the draft's own files, and reads the editor's unsaved text of those that are known.
void ProjectSecrets::read_draft() {
  const LockedWorkspace locked = workspace_.lock();
  const changes::Draft& draft = locked.draft();
  const std::uint64_t generation = draft.tracker().generation();
  if (std::exchange(read_generation_, generation) != generation) {
    for (const auto& [place, entry] : draft.entries()) {
      note_path(place);
    }
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [path, versions] : files_) {
    const auto place = sandbox::locate(workspace_.backend().layers(), path);
    if (!place || !draft.buffers().has(*place)) continue;
    known_->add(secrets::secrets_in_file(path, draft.read_unsaved(*place).value_or("")));
  }
}

void ProjectSecrets::refresh() {
  {
    const std::lock_guard lock(mutex_);
    if (!next_walk_) walk_roots();
  }
  read_draft();
  check_files();
}

void ProjectSecrets::refresh_for_command() {
  const bool is_watched = workspace_.lock().draft().tracker().user_files().is_started();
  {
    const std::lock_guard lock(mutex_);
    if (!is_watched && next_walk_ && Clock::now() >= *next_walk_) walk_roots();
  }
  refresh();
}

}  // namespace galley::workspace
