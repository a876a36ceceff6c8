#include "mirror/mirror.hpp"

#include "galley/sandbox/paths.hpp"
#include "mirror/manifest.hpp"
#include "unlocked.hpp"

namespace galley::sandbox {
namespace {

constexpr std::string_view ignore_rules_name = ".gitignore";

}  // namespace

Mirror::Mirror(const std::string& folder, const RealFiles& real_files)
    : real_files_(real_files),
      storage_(Tree::create(folder)),
      copy_(Tree::create(join(folder, "files"))),
      manifest_(join(folder, "manifest")),
      change_finder_(manifest_, real_files, copy_),
      translator_(folder, copy_.path()) {
  discard_unfinished();
}

bool Mirror::is_modified(const std::string& path) const {
  return stamp_of(copy_.stat(path)) != manifest_.at(path).copy;
}

bool Mirror::is_behind(const std::string& path) const {
  const Stat real =
      real_files_.is_omitted(path) ? real_files_.tree().stat(path) : real_files_.stat(path);
  const bool is_file = real.kind == Kind::file || real.kind == Kind::symlink;
  return is_file && stamp_of(real) != (manifest_.at(path).real & ~recopy_bit);
}

std::set<std::string> Mirror::modified_below(const std::string& folder) const {
  const UnlockedParents parents(copy_, folder);
  return change_finder_.changed_copies(folder);
}

bool Mirror::has_modified_below(const std::string& folder) const {
  const UnlockedParents parents(copy_, folder);
  const UnlockedFolder unlocked(copy_, folder);
  if (manifest_.listing(folder) == nullptr) return !copy_.list(folder).empty();
  return copy_.stat(folder).kind == Kind::folder && !modified_below(folder).empty();
}

Mirror::ModifiedNames Mirror::names_leading_to(const Paths& modified, const std::string& folder) {
  ModifiedNames modified_names;
  for (std::string_view path : modified) {
    for (; path != folder; path = parent_of(path)) {
      if (!modified_names[std::string(parent_of(path))].emplace(name_of(path)).second) break;
    }
  }
  return modified_names;
}

void Mirror::scan(const std::string& folder, const DraftBackend::Visitor& visit) {
  discard_unfinished();
  // A command may have changed a hidden path's placeholder, which must not count as a change.
  for (const std::string& hidden : real_files_.hidden()) {
    const bool stands_in = manifest_.at(hidden).copy != 0 && !is_behind(hidden);
    if (stands_in && is_within(hidden, folder) && is_modified(hidden)) release_all(hidden);
  }
  const UnlockedParents parents(copy_, folder);
  visit_below(folder, names_leading_to(modified_below(folder), folder), visit);
}

void Mirror::scan_paths(const std::string& top, const std::set<std::string>& paths,
                        const DraftBackend::Visitor& visit) {
  discard_unfinished();
  Paths modified = paths;
  std::erase_if(modified, [this](const std::string& path) { return !is_modified(path); });
  visit_below(top, names_leading_to(modified, top), visit);
}

void Mirror::visit_below(const std::string& folder, const ModifiedNames& modified_names,
                         const DraftBackend::Visitor& visit) const {
  const UnlockedFolder unlocked(copy_, folder);
  std::vector<std::string> names;
  if (copy_.stat(folder).kind != Kind::folder) {
    names = real_files_.names(folder);
  } else if (manifest_.listing(folder) == nullptr) {
    names = copy_.list(folder);
  } else if (const auto names_here = modified_names.find(folder);
             names_here != modified_names.end()) {
    names.assign(names_here->second.begin(), names_here->second.end());
  }
  for (const std::string& name : names) {
    const std::string path = join(folder, name);
    if (visit(path)) visit_below(path, modified_names, visit);
  }
}

void Mirror::follow(const std::string& top, const ProgressListener& on_progress) {
  discard_unfinished();
  if (manifest_.listing(top) == nullptr) {
    copy_.make_folders(top);
    manifest_.add_listing(top);
  }
  update(change_finder_.changed_real_files(top), on_progress);
}

void Mirror::follow_paths(const std::set<std::string>& paths) {
  discard_unfinished();
  update(paths, {});
}

void Mirror::follow_known(const std::string& top) {
  discard_unfinished();
  Paths outdated = change_finder_.changed_real_files(top);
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
  const auto relocation = translator_.relocation();
  Copier copier(real_files_, *relocation, storage_, wanted, on_progress);
  for (const std::string& path : wanted) {
    const auto staged = copier.copy(path);
    const UnlockedParents parents(copy_, path);
    if (staged && copy_.stat(parent_of(path)).kind == Kind::folder) install(path, *staged);
  }
  manifest_.save();
}

/// Updates a path if that needs no copying, and otherwise adds it to `wanted`.
void Mirror::reconcile(const std::string& path, Paths& wanted) {
  const Stat real = real_files_.stat(path);
  if (stamp_of(real) == manifest_.at(path).real) return;
  const UnlockedParents parents(copy_, path);
  const bool has_room = copy_.stat(parent_of(path)).kind == Kind::folder &&
                        manifest_.listing(parent_of(path)) != nullptr;
  if (!has_room) return;
  const bool is_folder = copy_.stat(path).kind == Kind::folder;
  if (is_folder && real_files_.is_open_folder(path, real)) {
    merge_folder(path, real, wanted);
    return;
  }
  if (is_folder && manifest_.listing(path) != nullptr && !empty_folder(path)) return;
  if (is_modified(path)) return;
  if (real.kind == Kind::absent) {
    discard_unmodified(path);
  } else {
    wanted.insert(path);
  }
}

void Mirror::merge_folder(const std::string& path, const Stat& real, Paths& wanted) {
  if (!is_modified(path)) copy_.set_mode(path, real.mode);
  manifest_.set(path, {stamp_of(real), stamp_of(real)});
  if (manifest_.listing(path) != nullptr) return;
  manifest_.add_listing(path);
  for (const Child& child : real_files_.children(path)) {
    reconcile(join(path, child.name), wanted);
  }
}

/// Empties a folder that the user has deleted. Returns false if modified paths keep it there.
bool Mirror::empty_folder(const std::string& folder) {
  {
    const UnlockedFolder unlocked(copy_, folder);
    for (const std::string& name : copy_.list(folder)) {
      const std::string path = join(folder, name);
      const bool is_listed =
          manifest_.listing(path) != nullptr && copy_.stat(path).kind == Kind::folder;
      if (!is_listed || empty_folder(path)) discard_unmodified(path);
    }
    if (!copy_.list(folder).empty()) manifest_.erase(folder);
  }
  if (is_modified(folder)) manifest_.erase(folder);
  return manifest_.listing(folder) != nullptr;
}

void Mirror::release_all(const std::string& path) {
  discard_unfinished();
  if (!restore_parents(path)) return;
  Paths modified = modified_below(path);
  modified.insert(path);
  for (const std::string& each : modified) {
    mark_outdated(each);
  }
  Paths outdated = change_finder_.changed_real_files(path);
  outdated.insert(path);
  update(outdated, {});
}

/// Brings back the deleted folders above a real path, but none of their other content. False if
/// something else stands in their place.
bool Mirror::restore_parents(const std::string& path) {
  const std::string parent(parent_of(path));
  const UnlockedParents parents(copy_, path);
  const Kind kind = copy_.stat(parent).kind;
  if (kind == Kind::folder) return true;
  const bool is_wanted = real_files_.tree().stat(path).kind != Kind::absent;
  if (kind != Kind::absent || !is_wanted || !restore_parents(parent)) return false;
  const UnlockedParents new_parents(copy_, parent);
  const Stat real = real_files_.stat(parent);
  copy_.make_folders(parent);
  copy_.set_mode(parent, real.mode);
  manifest_.set(parent, {stamp_of(real), stamp_of(real)});
  manifest_.add_listing(parent);
  return true;
}

/// Records a modified path as merely out of date, so that the next update replaces it.
void Mirror::mark_outdated(const std::string& path) {
  const UnlockedParents parents(copy_, path);
  if (!is_modified(path)) return;
  const Stat stat = copy_.stat(path);
  const bool is_listed_folder = stat.kind == Kind::folder && manifest_.listing(path) != nullptr;
  const bool is_replaceable = stat.kind != Kind::folder && stat.kind != Kind::absent;
  if (manifest_.listing(parent_of(path)) == nullptr || !(is_listed_folder || is_replaceable)) {
    discard(path);
    return;
  }
  if (!is_listed_folder) manifest_.erase(path);
  manifest_.set(path, {recopy_bit, stamp_of(stat)});
}

void Mirror::discard_modified(const std::string& top) {
  for (const std::string& path : modified_below(top)) {
    discard(path);
  }
}

void Mirror::move_unmodified(const std::string& top, Mirror& target) {
  discard_unfinished();
  target.discard_unfinished();
  if (manifest_.listing(top) == nullptr) return;
  target.copy_.make_folders(top);
  target.manifest_.add_listing(top);
  move_unmodified_below(top, names_leading_to(modified_below(top), top), target);
  manifest_.save();
  target.manifest_.save();
}

void Mirror::move_unmodified_below(const std::string& folder, const ModifiedNames& modified_names,
                                   Mirror& target) {
  const UnlockedFolder own(copy_, folder);
  const UnlockedFolder targets(target.copy_, folder);
  const auto names_here = modified_names.find(folder);
  for (const auto& [name, stat] : copy_.children(folder)) {
    const std::string path = join(folder, name);
    const bool is_touched = names_here != modified_names.end() &&
                            (names_here->second.contains(name) || name == ignore_rules_name);
    const Kind kind_in_target = target.copy_.stat(path).kind;
    const bool is_vacant = kind_in_target == Kind::absent && target.manifest_.at(path).copy == 0;
    if (is_vacant && !is_touched) {
      move_whole(path, target);
    } else if (stat.kind == Kind::folder && manifest_.listing(path) != nullptr &&
               (is_vacant || kind_in_target == Kind::folder)) {
      target.copy_.make_folders(path);
      if (is_vacant) target.manifest_.set(path, {recopy_bit, stamp_of(target.copy_.stat(path))});
      target.manifest_.add_listing(path);
      move_unmodified_below(path, modified_names, target);
    }
  }
}

void Mirror::move_whole(const std::string& path, Mirror& target) {
  StagedCopy staged{.tree = copy_,
                    .path = path,
                    .real = manifest_.at(path).real,
                    .holds_path = manifest_.at(path).holds_path};
  for (const auto* listing : manifest_.listings_from(path)) {
    staged.listings.emplace_back(*listing);
  }
  manifest_.begin(path);
  target.install(path, staged);
  manifest_.erase(path);
  manifest_.end();
}

void Mirror::install(const std::string& path, const StagedCopy& staged) {
  const Stat made = staged.tree.stat(staged.path);
  const Stat old = copy_.stat(path);
  const bool is_folder = made.kind == Kind::folder;
  // A running command may have modified the path while it was being copied.
  if (stamp_of(old) != manifest_.at(path).copy || keep_if_same(path, old, staged)) return;
  manifest_.begin(path);
  if (is_folder || old.kind == Kind::folder) {
    copy_.remove_all(path);
    // Moving a folder writes its `..`.
    if (is_folder) staged.tree.set_mode(staged.path, S_IRWXU);
    staged.tree.move(staged.path, copy_, path);
    if (is_folder) copy_.set_mode(path, made.mode);
  } else if (!staged.tree.move_over(staged.path, copy_, path, old)) {
    manifest_.end();
    return;
  }
  // The move changes only the ctime, and a command may already have changed more.
  Stat installed = made;
  installed.changed = copy_.stat(path).changed;
  manifest_.erase(path);
  manifest_.set(path, {staged.real, stamp_of(installed), staged.holds_path, staged.digest});
  for (const auto& [folder, names] : staged.listings) {
    manifest_.add_listing(folder);
    for (const auto& [name, stamps] : names) {
      manifest_.set(join(folder, name), stamps);
    }
  }
  manifest_.end();
}

/// A file that was copied just after a save is copied once more. If that replaced it, a command
/// that has opened it meanwhile would go on writing to a file without a name.
bool Mirror::keep_if_same(const std::string& path, const Stat& old, const StagedCopy& staged) {
  const std::uint64_t digest = manifest_.at(path).digest;
  if (digest == 0 || old.links != 1) return false;
  const Stat made = staged.tree.stat(staged.path);
  if (made.kind != Kind::file || made.modified != old.modified || made.mode != old.mode ||
      digest_of_copy(staged.tree, staged.path) != digest)
    return false;
  manifest_.set(path, {staged.real, stamp_of(old), staged.holds_path, digest});
  return true;
}

void Mirror::discard(const std::string& path) {
  const UnlockedParents parents(copy_, path);
  manifest_.begin(path);
  copy_.remove_all(path);
  manifest_.erase(path);
  manifest_.end();
}

/// Never removes what a running command has just written, at the path or below it.
void Mirror::discard_unmodified(const std::string& path) {
  const UnlockedParents parents(copy_, path);
  if (is_modified(path)) return;
  manifest_.begin(path);
  const bool is_kept =
      is_modified(path) || (manifest_.listing(path) != nullptr && !copy_.list(path).empty());
  if (!is_kept) {
    copy_.remove_all(path);
    manifest_.erase(path);
  }
  manifest_.end();
}

void Mirror::discard_unfinished() {
  if (const auto path = manifest_.unfinished()) discard(*path);
}

}  // namespace galley::sandbox
