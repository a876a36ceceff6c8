// The folder has the list `places`, and for its Nth output the list `N-paths` and the tree `N`. The
// file `key` is written last, so a copy that was cut short never fits.
#include "workspace/environment/saved_output.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "changes/output/output_copy.hpp"
#include "changes/output/output_names.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::workspace {
namespace {

std::string as_stored_list(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    text += item + '\0';
  }
  return text;
}

/// Covers the manifests beside an output and in the folders above it.
std::string manifests_of_output(const sandbox::ReadOnlyTree& view, const std::string& output) {
  std::string listing;
  for (std::string_view folder = output; !folder.empty();) {
    folder = sandbox::parent_of(folder);
    for (const std::string& name : view.list(folder)) {
      const std::string path = sandbox::join(folder, name);
      if (changes::is_installed_into(path, output) && view.stat(path).kind == sandbox::Kind::file)
        listing += path + '/' + sandbox::stable_digest(view.open_file(path).read());
    }
  }
  return listing;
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

/// Python's installers leave this record for `pip install .`, which copies the project's sources.
/// A check that was given the copy would test old code.
bool records_copy_of_sources(const sandbox::ReadOnlyTree& view, const std::string& path) {
  if (sandbox::name_of(path) != "direct_url.json" || view.stat(path).kind != sandbox::Kind::file)
    return false;
  std::string record = view.open_file(path).read();
  std::erase(record, ' ');
  return record.find(R"("dir_info")") != std::string::npos &&
         record.find(R"("editable":true)") == std::string::npos;
}

}  // namespace

SavedOutput::SavedOutput(Workspace& workspace, std::vector<SetupScript> scripts,
                         const std::string& folder, sandbox::Fd lock, std::stop_token stop)
    : workspace_(workspace),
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
    key += manifests_of_output(workspace_.backend().view(place.layer), place.path);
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

bool SavedOutput::fits() const {
  if (folder_.stat("key").kind != sandbox::Kind::file) return false;
  const std::optional<Places> places = saved_places();
  if (!places || folder_.open_file("key").read() != key_for(*places)) return false;
  // What the agent has made of the packages must not be mixed with the copy.
  const auto is_changed = [this](const sandbox::Place& place) {
    return !changes::is_cache(place.path) && workspace_.lock().draft().has_change_at(place);
  };
  return std::ranges::none_of(*places, is_changed) &&
         (folder_.open_file("users-copy").read() == users_copy_digest(*places) ||
          has_landed(*places));
}

void SavedOutput::restore() const {
  const Places places = saved_places().value_or(Places());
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
}

/// Packages follow from their manifests. Other output, such as a build's, may follow from any file
/// unless `inputs` says which, and may be a file to which a script has written a secret.
bool SavedOutput::is_reusable(const changes::Draft& draft) const {
  const bool takes_any_output = std::ranges::all_of(scripts_, &SetupScript::has_inputs) &&
                                std::ranges::none_of(scripts_, &SetupScript::has_secrets);
  return std::ranges::all_of(draft.entries(), [&](const auto& item) {
    const auto& [place, entry] = item;
    if (entry.role != changes::Role::output) return !entry.is_changed();
    return takes_any_output || changes::holds_packages(place.path) || changes::is_cache(place.path);
  });
}

bool SavedOutput::save() const {
  const LockedWorkspace locked = workspace_.lock();
  changes::Draft& draft = locked.draft();
  if (!is_reusable(draft)) return false;
  folder_.remove("key");
  for (const std::string& name : folder_.list("")) {
    folder_.remove_all(name);
  }
  const Places places = ignored_output_in(draft);
  std::vector<std::string> absolute_paths;
  for (size_t index = 0; index < places.size(); ++index) {
    const sandbox::Place& place = places[index];
    const sandbox::Tree& view = draft.backend().view(place.layer);
    const auto paths = changes::changed_paths_of_output(draft.tracker(), draft.backend(), place);
    if (std::ranges::any_of(
            paths, [&](const std::string& path) { return records_copy_of_sources(view, path); }))
      return false;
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
