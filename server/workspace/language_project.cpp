#include "workspace/language_project.hpp"

#include "galley/sandbox/paths.hpp"

namespace galley::workspace {
namespace {

bool holds_packages(const changes::Change& change) {
  const std::string_view name = sandbox::name_of(change.place.path);
  return name == "node_modules" || name == "vendor" || name.ends_with("venv");
}

/// Maps the new content of each file that a change moves to its old version.
std::map<std::string, changes::Version> origins_by_blob(const changes::Change& change) {
  std::map<std::string, changes::Version> origins;
  if (change.kind != changes::ChangeKind::rename) return origins;
  for (const changes::FileChange& file : change.files) {
    const changes::Version& moved =
        change.is_folder_rename() ? file.before : change.files.back().after;
    if (file.before.is_file()) origins[moved.blob] = file.before;
  }
  return origins;
}

}  // namespace

lsp::DraftState draft_state_of(const std::vector<changes::Change>& changes,
                               const sandbox::PathNames& paths) {
  using changes::ChangeKind;
  lsp::DraftState state;
  for (const changes::Change& change : changes) {
    if (change.kind == ChangeKind::output && holds_packages(change))
      state.packages += change.revision;
    if (!change.needs_review() || change.kind == ChangeKind::git) continue;
    // A file that has moved brings its errors along.
    const auto moved = origins_by_blob(change);
    for (const auto& [place, before, after] : change.files) {
      if (!before.is_file() && !after.is_file()) continue;
      const bool has_moved = !before.exists() && moved.contains(after.blob);
      state.files[paths.absolute(place)] =
          lsp::ChangedFile{has_moved ? moved.at(after.blob) : before, after};
    }
  }
  return state;
}

void LanguageProject::prepare(const std::stop_token& stop) {
  workspace_.prepare([&](const sandbox::Progress&) {
    if (stop.stop_requested()) throw Error("was stopped");
  });
  // This starts the watcher of the user's files, without which each list of them takes a walk.
  workspace_.lock().draft().tracker().prepare_for_command();
  // A server can quote any file that it can read.
  workspace_.secrets().refresh_for_command();
}

lsp::DraftState LanguageProject::draft_state() {
  return draft_state_of(workspace_.changes(), workspace_.jail());
}

lsp::Stamps LanguageProject::user_files() {
  lsp::Stamps stamps;
  const LockedWorkspace locked = workspace_.lock();
  const changes::UserFiles& files = locked.draft().tracker().user_files();
  files.for_each([&](const sandbox::Place& place, const changes::FileState& state) {
    if (state.stat.kind != sandbox::Kind::file || files.is_git_data(place) ||
        files.is_hidden(place))
      return;
    stamps[workspace_.jail().absolute(place)] =
        fmt::format("{} {} {}", state.stat.inode, state.stat.size,
                    state.stat.changed.time_since_epoch().count());
  });
  return stamps;
}

std::optional<std::string> LanguageProject::read(const std::string& path, size_t limit) const {
  try {
    const sandbox::Place place = workspace_.jail().resolve(path, sandbox::Intent::read);
    // The rules have judged this path, and not where a link leads.
    if (workspace_.jail().absolute(place) != path) return std::nullopt;
    const sandbox::ReadOnlyTree& view = workspace_.backend().view(place.layer);
    if (view.stat(place.path).size > limit) return std::nullopt;
    return view.open_file(place.path).read(limit);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string LanguageProject::mask(std::string_view text) const {
  return workspace_.secrets().known()->mask(text);
}

void LanguageProject::tell_user(const std::string& text) {
  workspace_.lock().draft().notices().add(store::Reader::user, text);
}

}  // namespace galley::workspace
