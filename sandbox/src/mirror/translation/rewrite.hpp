#pragma once

#include "mirror/translation/file_pieces.hpp"
#include "mirror/translation/generated_files.hpp"

/// Translating the paths that files store, on their way into a relocated mirror and out of it.
/// Each `path` is relative to both the mirror and `/`.
namespace galley::sandbox {

/// This is the time of a file that `is_outdated`. Ninja would take a time of 0 for a missing file.
inline constexpr Time outdated_time{std::chrono::seconds(1)};

/// Says how a file's content has to change. At most one of its three ways is set.
struct Rewrite {
  /// Text is converted piece by piece.
  std::function<std::string(std::string_view)> convert;
  /// Compiled code cannot change its length.
  std::vector<BytePatch> patches;
  /// A tool's binary record is cut to this size, so that the tool does its work again.
  std::optional<size_t> kept_size;

  /// The file should look old, so that the next build makes it anew.
  bool is_outdated = false;
  /// The file holds a root's path, even if it is a source and so stays as it is.
  bool holds_path = false;

  bool changes_content() const { return convert || !patches.empty() || kept_size; }
  /// Writes the new content to the empty `target`.
  void apply(const Fd& source, const Fd& target) const;
};

bool has_real_path(const Relocation& relocation, const Fd& file, FolderScope scope);

Rewrite rewrite_into_mirror(const Relocation& relocation, GeneratedFiles& generated,
                            const std::string& path, const Fd& file);
std::string link_into_mirror(const Relocation& relocation, GeneratedFiles& generated,
                             const std::string& path, const std::string& target);
Rewrite rewrite_to_real(const Relocation& relocation, const std::string& path, const Fd& file);

}  // namespace galley::sandbox
