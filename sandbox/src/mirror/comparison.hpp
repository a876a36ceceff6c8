#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mirror/manifest.hpp"
#include "mirror/real_files.hpp"

namespace galley::sandbox {

/// One of the two sides of a mirror: the real files or their copy.
struct MirrorSide {
  const ReadOnlyTree& tree;
  Stamp StampPair::* stamp;
  /// Returns nothing for a folder that has to be unlocked first. Any thread may call it.
  std::function<std::optional<std::vector<Child>>(const std::string& folder)> children;

  static MirrorSide of_real_files(const RealFiles& real_files);
  static MirrorSide of_copy(const Tree& copy);
};

/// How one folder's own names compare with the manifest.
struct FolderComparison {
  std::vector<std::string> changed_paths;
  std::vector<Child> subfolders;
  /// This is the number of files that have another name too.
  size_t linked_files = 0;
  /// A changed path is a folder or has another name, so it can change further with no event here.
  bool has_unwatched_change = false;
  bool is_empty = true;
  bool is_locked = false;
};

/// How a folder and all below it compare with the manifest.
struct Comparison {
  /// A new folder stands for its content.
  std::set<std::string> changed;
  /// These folders could not be looked into.
  std::set<std::string> locked;
};

/// Compares by metadata alone, and on several threads if there are many folders.
std::vector<FolderComparison> compare_folders(
    const std::vector<const Manifest::Folders::value_type*>& folders, const MirrorSide& side);
Comparison compare_below(const Manifest& manifest, const std::string& folder,
                         const MirrorSide& side);
/// Returns the changed paths of a comparison of the copy, with those in its locked folders.
std::set<std::string> with_locked_folders(Comparison comparison, const Manifest& manifest,
                                          const Tree& copy);

}  // namespace galley::sandbox
