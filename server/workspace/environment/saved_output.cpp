// The folder has the list `places`, and for its Nth output the list `N-paths` and the tree `N`.
#include "workspace/environment/saved_output.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.hpp"
#include "changes/output/output_copy.hpp"
#include "changes/output/output_names.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"
#include "workspace/environment/output_contents.hpp"
#include "workspace/environment/saved_folders.hpp"

namespace galley::workspace {
namespace {

/// While a copy is written into a draft, this file in the draft's folder holds the copy's key.
constexpr const char* restoring_file_name = "restoring-output";

std::string as_stored_list(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    text += item + '\0';
  }
  return text;
}

/// Caches are left out, since merely using the packages writes those.
void list_metadata(const sandbox::ReadOnlyTree& tree, const std::string& path,
                   const sandbox::Stat& stat, std::string& listing) {
  if (changes::is_cache(path)) return;
  listing += path + '\0';
  if (stat.kind != sandbox::Kind::folder) {
    listing += fmt::format("{} {}\n", stat.size, stat.modified.time_since_epoch().count());
    return;
  }
  for (const sandbox::Child& child : tree.children(path)) {
    list_metadata(tree, sandbox::join(path, child.name), child.stat, listing);
  }
}

}  // namespace

SavedOutput::SavedOutput(Workspace& workspace, Runtime& runtime, std::vector<SetupScript> scripts,
                         const std::string& folder, sandbox::Fd lock, std::stop_token stop)
    : workspace_(workspace),
      runtime_(runtime),
      scripts_(std::move(scripts)),
      folder_(folder),
      lock_(std::move(lock)),
      stop_(std::move(stop)) {}

void SavedOutput::end_if_stopped() const {
  if (stop_.stop_requested()) throw process::Stopped("The set-up was stopped.");
}

std::vector<std::string> SavedOutput::read_list(const std::string& name) const {
  return split(folder_.open_file(name).read(), '\0');
}

/// Returns nothing if the draft lacks the folder of one of the outputs.
std::optional<SavedOutput::Places> SavedOutput::saved_places() const {
  Places places;
  for (const std::string& path : read_list("places")) {
    const auto place = sandbox::locate(workspace_.backend().layers(), path);
    if (!place) return std::nullopt;
    places.push_back(*place);
  }
  return places;
}

std::vector<std::string> SavedOutput::names() const {
  std::vector<std::string> names;
  for (const sandbox::Place& place : saved_places().value_or(Places())) {
    if (!changes::is_cache(place.path)) names.push_back(place.path);
  }
  return names;
}

std::string SavedOutput::key_for(const Places& places) const {
  std::string key;
  for (const SetupScript& script : scripts_) {
    key += script.digest_for_output(places) + ' ';
  }
  for (const sandbox::Place& place : places) {
    const sandbox::ReadOnlyTree& view = workspace_.backend().view(place.layer);
    for (const std::string& manifest : manifests_of_output(view, place.path)) {
      key += manifest + '/' + sandbox::stable_digest(view.open_file(manifest).read());
    }
  }
  return sandbox::stable_digest(key);
}

/// The copy holds only what the scripts changed in the user's own packages, so it suits no others.
std::string SavedOutput::users_copy_digest(const Places& places) const {
  std::string listing;
  for (const sandbox::Place& place : places) {
    const sandbox::ReadOnlyTree& real = workspace_.backend().real(place.layer);
    list_metadata(real, place.path, real.stat(place.path), listing);
  }
  return sandbox::stable_digest(listing);
}

/// Whether the user's files have all of the copy, as they do after `bypass` or their own install.
/// Comparing takes long, so a yes is remembered for that state of their files.
bool SavedOutput::has_landed(const Places& places) const {
  const std::string mark = "landed-" + users_copy_digest(places);
  if (folder_.stat(mark).kind == sandbox::Kind::file) return true;
  for (size_t index = 0; index < places.size(); ++index) {
    const sandbox::ReadOnlyTree saved(fmt::format("{}/{}", folder_.path(), index));
    const sandbox::ReadOnlyTree& real = workspace_.backend().real(places[index].layer);
    const auto is_same = [&](const std::string& path) {
      const sandbox::Stat wanted = saved.stat(path);
      const sandbox::Stat found = real.stat(path);
      if (changes::is_cache(path)) return true;
      if (wanted.kind != found.kind) return false;
      if (wanted.kind == sandbox::Kind::symlink)
        return saved.read_link(path) == real.read_link(path);
      return wanted.kind != sandbox::Kind::file ||
             (wanted.size == found.size &&
              saved.open_file(path).read() == real.open_file(path).read());
    };
    if (!std::ranges::all_of(read_list(fmt::format("{}-paths", index)), is_same)) return false;
  }
  folder_.create_exclusive(mark, "");
  return true;
}

/// What the agent has made of the packages must not be mixed with the copy. Its change to a
/// manifest counts too, which may lie deeper than the key looks.
bool SavedOutput::conflicts_with_draft(const Places& places) const {
  const bool was_cut_short =
      config::read_file(sandbox::join(workspace_.draft_folder(), restoring_file_name)) ==
      folder_.open_file("key").read();
  const LockedWorkspace locked = workspace_.lock();
  const changes::Draft& draft = locked.draft();
  return std::ranges::any_of(places, [&](const sandbox::Place& output) {
    const auto is_changed_manifest = [&](const auto& item) {
      const auto& [place, entry] = item;
      return place.layer == output.layer && entry.is_changed() &&
             changes::is_installed_into(place.path, output.path);
    };
    if (changes::is_cache(output.path)) return false;
    return (!was_cut_short && draft.has_change_at(output)) ||
           std::ranges::any_of(draft.entries(), is_changed_manifest);
  });
}

void SavedOutput::abandon_restoring(const Workspace& workspace) {
  std::filesystem::remove(sandbox::join(workspace.draft_folder(), restoring_file_name));
}

bool SavedOutput::fits() const {
  if (folder_.stat("key").kind != sandbox::Kind::file) return false;
  const std::optional<Places> places = saved_places();
  if (!places || folder_.open_file("key").read() != key_for(*places)) return false;
  return !conflicts_with_draft(*places) &&
         (folder_.open_file("users-copy").read() == users_copy_digest(*places) ||
          has_landed(*places));
}

void SavedOutput::restore() const {
  const Places places = saved_places().value_or(Places());
  note_use_of_saved_copy(folder_);
  sandbox::Tree(workspace_.draft_folder())
      .create_exclusive(restoring_file_name, folder_.open_file("key").read());
  if (!has_landed(places)) {
    const LockedWorkspace locked = workspace_.lock();
    const sandbox::DraftBackend& backend = locked.draft().backend();
    for (size_t index = 0; index < places.size(); ++index) {
      const size_t layer = places[index].layer;
      const sandbox::ReadOnlyTree saved(fmt::format("{}/{}", folder_.path(), index));
      changes::copy_output(saved, backend.view(layer), read_list(fmt::format("{}-paths", index)),
                           [&](const std::string& path) {
                             end_if_stopped();
                             changes::make_changeable(backend, {layer, path});
                           });
    }
    locked.draft().sync();
  }
  for (const SetupScript& script : scripts_) {
    script.adopt_output(places, stop_);
  }
  abandon_restoring(workspace_);
}

bool SavedOutput::may_follow_from_sources(const sandbox::Place& output) const {
  const sandbox::ReadOnlyTree& view = workspace_.backend().view(output.layer);
  return !changes::holds_packages(output.path) ||
         std::ranges::any_of(scripts_, &SetupScript::seems_to_read_sources) ||
         std::ranges::any_of(manifests_of_output(view, output.path),
                             [&](const auto& path) { return installs_from_sources(view, path); });
}

/// Output that follows from the project's sources would have a check test old code, unless `inputs`
/// says from which. Other output than packages may hold a secret in a form that no search finds.
bool SavedOutput::is_reusable(const changes::Draft& draft) const {
  const bool has_inputs = std::ranges::all_of(scripts_, &SetupScript::has_inputs);
  const bool has_secrets = !runtime_.environment().secrets().empty();
  return std::ranges::all_of(draft.entries(), [&](const auto& item) {
    const auto& [place, entry] = item;
    if (entry.role != changes::Role::output) return !entry.is_changed();
    if (changes::is_cache(place.path)) return true;
    if (has_secrets && !changes::holds_packages(place.path)) return false;
    return has_inputs || !may_follow_from_sources(place);
  });
}

bool SavedOutput::may_store(const sandbox::ReadOnlyTree& view,
                            const std::vector<std::string>& paths) const {
  const secrets::Secrets secrets = runtime_.environment().secrets();
  const secrets::Masker masker(secrets);
  return std::ranges::none_of(paths, [&](const std::string& path) {
    end_if_stopped();
    return records_copy_of_sources(view, path) ||
           (!secrets.empty() && reveals_secret(view, path, masker));
  });
}

bool SavedOutput::save() const {
  const LockedWorkspace locked = workspace_.lock();
  changes::Draft& draft = locked.draft();
  if (!is_reusable(draft)) return false;
  const Places places = ignored_output_in(draft);
  std::vector<std::vector<std::string>> changed_paths;
  for (const sandbox::Place& place : places) {
    changed_paths.push_back(
        changes::changed_paths_of_output(draft.tracker(), draft.backend(), place));
    if (!may_store(draft.backend().view(place.layer), changed_paths.back())) return false;
  }
  begin_saved_copy(folder_, workspace_.jail().roots().front());
  std::vector<std::string> absolute_paths;
  for (size_t index = 0; index < places.size(); ++index) {
    const sandbox::Place& place = places[index];
    const sandbox::Tree& view = draft.backend().view(place.layer);
    const std::vector<std::string>& paths = changed_paths[index];
    changes::copy_output(view, sandbox::Tree::create(fmt::format("{}/{}", folder_.path(), index)),
                         paths, [this](const std::string& /*path*/) { end_if_stopped(); });
    folder_.create_exclusive(fmt::format("{}-paths", index), as_stored_list(paths));
    absolute_paths.push_back(sandbox::join(draft.backend().layers()[place.layer].path, place.path));
  }
  folder_.create_exclusive("places", as_stored_list(absolute_paths));
  folder_.create_exclusive("users-copy", users_copy_digest(places));
  folder_.create_exclusive("key", key_for(places));
  return true;
}

}  // namespace galley::workspace
