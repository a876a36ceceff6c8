#include "mirror/comparison.hpp"

#include <utility>

#include "galley/sandbox/parallel.hpp"
#include "galley/sandbox/paths.hpp"
#include "unlocked.hpp"

namespace galley::sandbox {
namespace {

FolderComparison compare_folder(const std::string& folder, const Manifest::Listing& listing,
                                const MirrorSide& side) {
  const auto children = side.children(folder);
  if (!children) return {.is_locked = true};
  FolderComparison result{.is_empty = children->empty()};
  // Both are sorted by name.
  auto recorded = listing.begin();
  for (const auto& [name, stat] : *children) {
    for (; recorded != listing.end() && recorded->first < name; ++recorded) {
      result.changed_paths.push_back(join(folder, recorded->first));
    }
    const bool is_recorded = recorded != listing.end() && recorded->first == name;
    if (!is_recorded || recorded->second.*side.stamp != stamp_of(stat)) {
      result.changed_paths.push_back(join(folder, name));
      if (stat.kind == Kind::folder || stat.links > 1) result.has_unwatched_change = true;
    }
    if (is_recorded) ++recorded;
    if (stat.kind == Kind::folder) result.subfolders.push_back({name, stat});
    if (stat.kind == Kind::file && stat.links > 1) ++result.linked_files;
  }
  for (; recorded != listing.end(); ++recorded) {
    result.changed_paths.push_back(join(folder, recorded->first));
  }
  return result;
}

}  // namespace

MirrorSide MirrorSide::of_real_files(const RealFiles& real_files) {
  const auto children = [&real_files](const std::string& path) {
    return real_files.children(path);
  };
  return {real_files.tree(), &StampPair::real, children};
}

MirrorSide MirrorSide::of_copy(const Tree& copy) {
  const auto children = [&copy](const std::string& path) -> std::optional<std::vector<Child>> {
    const Stat stat = copy.stat(path);
    const bool is_open = (stat.mode & S_IRUSR) != 0 && (stat.mode & S_IXUSR) != 0;
    if (stat.kind == Kind::unreadable || (stat.kind == Kind::folder && !is_open))
      return std::nullopt;
    return copy.children(path);
  };
  return {copy, &StampPair::copy, children};
}

std::vector<FolderComparison> compare_folders(
    const std::vector<const Manifest::Folders::value_type*>& folders, const MirrorSide& side) {
  std::vector<FolderComparison> results(folders.size());
  for_each_index(folders.size(), [&](size_t index) {
    results[index] = compare_folder(folders[index]->first, folders[index]->second, side);
  });
  return results;
}

Comparison compare_below(const Manifest& manifest, const std::string& folder,
                         const MirrorSide& side) {
  const auto folders = manifest.listings_from(folder);
  const std::vector<FolderComparison> results = compare_folders(folders, side);
  Comparison whole;
  for (size_t index = 0; index < folders.size(); ++index) {
    whole.changed.insert(results[index].changed_paths.begin(), results[index].changed_paths.end());
    if (results[index].is_locked) whole.locked.insert(folders[index]->first);
  }
  return whole;
}

std::set<std::string> with_locked_folders(Comparison comparison, const Manifest& manifest,
                                          const Tree& copy) {
  for (const std::string& locked : comparison.locked) {
    const UnlockedFolder unlocked(copy, locked);
    if (!unlocked.was_locked()) continue;
    Comparison inside = compare_below(manifest, locked, MirrorSide::of_copy(copy));
    comparison.changed.merge(with_locked_folders(std::move(inside), manifest, copy));
  }
  return std::move(comparison.changed);
}

}  // namespace galley::sandbox
