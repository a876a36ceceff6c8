#include "mirror/mirror.hpp"

#include "galley/sandbox/paths.hpp"
#include "mirror/comparison.hpp"
#include "unlocked.hpp"

namespace galley::sandbox {
namespace {

constexpr std::string_view ignore_rules_name = ".gitignore";

}  // namespace

Mirror::Mirror(const std::string& folder, const Originals& originals)
    : originals_(originals),
      storage_(Tree::create(folder)),
      copy_(Tree::create(join(folder, "files"))),
      manifest_(join(folder, "manifest")) {
  discard_unfinished();
}

bool Mirror::is_held(const std::string& path) const {
  return stamp_of(copy_.stat(path)) != manifest_.at(path).copy;
}

bool Mirror::is_behind(const std::string& path) const {
  const Stat real =
      originals_.is_omitted(path) ? originals_.tree().stat(path) : originals_.stat(path);
  const bool is_file = real.kind == Kind::file || real.kind == Kind::symlink;
  return is_file && stamp_of(real) != (manifest_.at(path).real & ~doubted);
}

std::set<std::string> Mirror::held_below(const std::string& folder) const {
  const UnlockedWay way(copy_, folder);
  return changed_copies(manifest_, copy_, folder);
}

bool Mirror::holds_below(const std::string& folder) const {
  const UnlockedWay way(copy_, folder);
  const Unlocked unlocked(copy_, folder);
  if (manifest_.listing(folder) == nullptr) return !copy_.list(folder).empty();
  return copy_.stat(folder).kind == Kind::folder && !held_below(folder).empty();
}

Mirror::Trails Mirror::trails_to(const Paths& held, const std::string& folder) {
  Trails trails;
  for (std::string_view path : held) {
    for (; path != folder; path = parent_of(path)) {
      if (!trails[std::string(parent_of(path))].emplace(name_of(path)).second) break;
    }
  }
  return trails;
}

void Mirror::scan(const std::string& folder, const DraftBackend::Visitor& visit) {
  discard_unfinished();
  // Where a command could reach such a stand-in, what it did there must not count.
  for (const std::string& hidden : originals_.hidden()) {
    const bool stands_in = manifest_.at(hidden).copy != 0 && !is_behind(hidden);
    if (stands_in && is_within(hidden, folder) && is_held(hidden)) release_all(hidden);
  }
  const UnlockedWay way(copy_, folder);
  visit_below(folder, trails_to(held_below(folder), folder), visit);
}

void Mirror::visit_below(const std::string& folder, const Trails& trails,
                         const DraftBackend::Visitor& visit) const {
  const Unlocked unlocked(copy_, folder);
  std::vector<std::string> names;
  if (copy_.stat(folder).kind != Kind::folder) {
    names = originals_.names(folder);
  } else if (manifest_.listing(folder) == nullptr) {
    names = copy_.list(folder);
  } else if (const auto trail = trails.find(folder); trail != trails.end()) {
    names.assign(trail->second.begin(), trail->second.end());
  }
  for (const std::string& name : names) {
    const std::string path = join(folder, name);
    if (visit(path)) visit_below(path, trails, visit);
  }
}

void Mirror::follow(const std::string& top, const ProgressListener& on_progress) {
  discard_unfinished();
  if (manifest_.listing(top) == nullptr) {
    copy_.make_folders(top);
    manifest_.add_listing(top);
  }
  update(changed_originals(manifest_, originals_, top), on_progress);
}

void Mirror::follow_known(const std::string& top) {
  discard_unfinished();
  Paths outdated = changed_originals(manifest_, originals_, top);
  std::erase_if(outdated, [&](const std::string& path) {
    return manifest_.at(path).copy == 0 && name_of(path) != ignore_rules_name;
  });
  update(outdated, {});
}

void Mirror::update(const Paths& outdated, const ProgressListener& on_progress) {
  Paths wanted;
  for (const std::string& path : outdated) {
    reconcile(path, wanted);
  }
  Copier copier(originals_, storage_, wanted, on_progress);
  for (const std::string& path : wanted) {
    const auto parcel = copier.copy(path);
    const UnlockedWay way(copy_, path);
    // A background command may have come first.
    if (parcel && !is_held(path) && copy_.stat(parent_of(path)).kind == Kind::folder)
      install(path, *parcel);
  }
  manifest_.save();
}

/// Does at once whatever needs no copying.
void Mirror::reconcile(const std::string& path, Paths& wanted) {
  const Stat real = originals_.stat(path);
  if (stamp_of(real) == manifest_.at(path).real) return;
  const UnlockedWay way(copy_, path);
  const bool has_room = copy_.stat(parent_of(path)).kind == Kind::folder &&
                        manifest_.listing(parent_of(path)) != nullptr;
  if (!has_room) return;
  const bool is_folder = copy_.stat(path).kind == Kind::folder;
  if (is_folder && originals_.is_open_folder(path, real)) {
    merge_folder(path, real, wanted);
    return;
  }
  if (is_folder && manifest_.listing(path) != nullptr && !empty_folder(path)) return;
  if (is_held(path)) return;
  if (real.kind == Kind::absent) {
    discard(path);
  } else {
    wanted.insert(path);
  }
}

void Mirror::merge_folder(const std::string& path, const Stat& real, Paths& wanted) {
  if (!is_held(path)) copy_.set_mode(path, real.mode);
  manifest_.set(path, {stamp_of(real), stamp_of(real)});
  if (manifest_.listing(path) != nullptr) return;
  manifest_.add_listing(path);
  for (const Child& child : originals_.children(path)) {
    reconcile(join(path, child.name), wanted);
  }
}

/// For a folder that the user no longer has. What is held stays, and the folder with it.
bool Mirror::empty_folder(const std::string& folder) {
  {
    const Unlocked unlocked(copy_, folder);
    for (const std::string& name : copy_.list(folder)) {
      const std::string path = join(folder, name);
      const bool is_listed =
          manifest_.listing(path) != nullptr && copy_.stat(path).kind == Kind::folder;
      if (is_listed ? empty_folder(path) : !is_held(path)) discard(path);
    }
    if (!copy_.list(folder).empty()) manifest_.erase(folder);
  }
  if (is_held(folder)) manifest_.erase(folder);
  return manifest_.listing(folder) != nullptr;
}

void Mirror::release_all(const std::string& path) {
  discard_unfinished();
  if (!restore_way_to(path)) return;
  Paths held = held_below(path);
  held.insert(path);
  for (const std::string& each : held) {
    disown(each);
  }
  Paths outdated = changed_originals(manifest_, originals_, path);
  outdated.insert(path);
  update(outdated, {});
}

/// Brings back the deleted folders above a real path, but none of their other content. False if
/// something else stands in their place.
bool Mirror::restore_way_to(const std::string& path) {
  const std::string parent(parent_of(path));
  const UnlockedWay way(copy_, path);
  const Kind kind = copy_.stat(parent).kind;
  if (kind == Kind::folder) return true;
  const bool is_wanted = originals_.tree().stat(path).kind != Kind::absent;
  if (kind != Kind::absent || !is_wanted || !restore_way_to(parent)) return false;
  const UnlockedWay new_way(copy_, parent);
  const Stat real = originals_.stat(parent);
  copy_.make_folders(parent);
  copy_.set_mode(parent, real.mode);
  manifest_.set(parent, {stamp_of(real), stamp_of(real)});
  manifest_.add_listing(parent);
  return true;
}

/// Makes a held path one that is merely out of date.
void Mirror::disown(const std::string& path) {
  const UnlockedWay way(copy_, path);
  if (!is_held(path)) return;
  const Stat stat = copy_.stat(path);
  const bool is_listed_folder = stat.kind == Kind::folder && manifest_.listing(path) != nullptr;
  const bool is_replaceable = stat.kind != Kind::folder && stat.kind != Kind::absent;
  if (manifest_.listing(parent_of(path)) == nullptr || !(is_listed_folder || is_replaceable)) {
    discard(path);
    return;
  }
  if (!is_listed_folder) manifest_.erase(path);
  manifest_.set(path, {doubted, stamp_of(stat)});
}

void Mirror::discard_held(const std::string& top) {
  for (const std::string& path : held_below(top)) {
    discard(path);
  }
}

void Mirror::hand_over(const std::string& top, Mirror& heir) {
  discard_unfinished();
  heir.discard_unfinished();
  if (manifest_.listing(top) == nullptr) return;
  heir.copy_.make_folders(top);
  heir.manifest_.add_listing(top);
  hand_over_below(top, trails_to(held_below(top), top), heir);
  manifest_.save();
  heir.manifest_.save();
}

void Mirror::hand_over_below(const std::string& folder, const Trails& trails, Mirror& heir) {
  const Unlocked own(copy_, folder);
  const Unlocked heirs(heir.copy_, folder);
  const auto trail = trails.find(folder);
  for (const auto& [name, stat] : copy_.children(folder)) {
    const std::string path = join(folder, name);
    const bool is_touched =
        trail != trails.end() && (trail->second.contains(name) || name == ignore_rules_name);
    const Kind inherited = heir.copy_.stat(path).kind;
    const bool is_vacant = inherited == Kind::absent && heir.manifest_.at(path).copy == 0;
    if (is_vacant && !is_touched) {
      hand_over_whole(path, heir);
    } else if (stat.kind == Kind::folder && manifest_.listing(path) != nullptr &&
               (is_vacant || inherited == Kind::folder)) {
      heir.copy_.make_folders(path);
      if (is_vacant) heir.manifest_.set(path, {doubted, stamp_of(heir.copy_.stat(path))});
      heir.manifest_.add_listing(path);
      hand_over_below(path, trails, heir);
    }
  }
}

void Mirror::hand_over_whole(const std::string& path, Mirror& heir) {
  Parcel parcel{.tree = copy_, .path = path, .real = manifest_.at(path).real};
  for (const auto* listing : manifest_.listings_from(path)) {
    parcel.listings.emplace_back(*listing);
  }
  manifest_.begin(path);
  heir.install(path, parcel);
  manifest_.erase(path);
  manifest_.end();
}

void Mirror::install(const std::string& path, const Parcel& parcel) {
  const Stat made = parcel.tree.stat(parcel.path);
  const bool is_folder = made.kind == Kind::folder;
  manifest_.begin(path);
  // One file takes another's place in a single step, so no running command finds it missing.
  if (is_folder || copy_.stat(path).kind == Kind::folder) copy_.remove_all(path);
  // Moving a folder writes its `..`.
  if (is_folder) parcel.tree.set_mode(parcel.path, S_IRWXU);
  parcel.tree.move(parcel.path, copy_, path);
  if (is_folder) copy_.set_mode(path, made.mode);
  manifest_.erase(path);
  manifest_.set(path, {parcel.real, stamp_of(copy_.stat(path))});
  for (const auto& [folder, names] : parcel.listings) {
    manifest_.add_listing(folder);
    for (const auto& [name, mark] : names) {
      manifest_.set(join(folder, name), mark);
    }
  }
  manifest_.end();
}

void Mirror::discard(const std::string& path) {
  const UnlockedWay way(copy_, path);
  manifest_.begin(path);
  copy_.remove_all(path);
  manifest_.erase(path);
  manifest_.end();
}

void Mirror::discard_unfinished() {
  if (const auto path = manifest_.unfinished()) discard(*path);
}

}  // namespace galley::sandbox
