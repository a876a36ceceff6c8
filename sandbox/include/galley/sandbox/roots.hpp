#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/user_folders.hpp"

namespace galley::sandbox {

/// A folder that the draft covers: a workspace root, or a git folder outside the roots.
struct Layer {
  std::string path;
  /// The layer is a git folder outside every root, which file tools cannot use.
  bool is_git_folder = false;
  /// The layer has left the workspace. Its changes are kept, but no tool or command sees them.
  bool is_detached = false;
  /// The layer is detached and gone from the disk too, so `path` is an empty placeholder.
  bool is_missing = false;
};

/// A layer's index, and a path relative to that layer.
struct Place {
  size_t layer = 0;
  std::string path;

  auto operator<=>(const Place&) const = default;
};

/// Finds the layer that holds an absolute path, which must have no links in it.
std::optional<Place> locate(const std::vector<Layer>& layers, std::string_view path);

/// Returns the canonical path of a root, or throws the reason why the folder cannot be one.
std::string check_root(const std::string& path, const UserFolders& user);

/// Whether a folder holds unrelated things, as a home folder, /mnt and /tmp do.
bool is_shared_folder(const std::string& path, const UserFolders& user);

/// Throws if commands may not be allowed to read this real path, whose links must be resolved.
void check_readable(const std::string& path, const std::vector<std::string>& hidden,
                    const UserFolders& user);

/// Throws if commands may not be allowed to write this real path, whose links must be resolved.
void check_writable(const std::string& path, const std::vector<Layer>& layers,
                    const UserFolders& user);

/// Returns the layers that cover `roots` and their repositories. Nested roots share a layer.
std::vector<Layer> layers_for(const std::vector<std::string>& roots, const UserFolders& user);

/// Returns the top of the repository that a root lies below, which commands can read since git
/// needs it. A repository that the layers do not cover, such as one of the home folder, does not
/// count.
std::optional<std::string> worktree_around(const std::string& root,
                                           const std::vector<Layer>& layers);

/// Creates a new folder below `~/agent-workspace`, with a name that starts with the date.
std::string make_scratch_folder(const UserFolders& user);

}  // namespace galley::sandbox
