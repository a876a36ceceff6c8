#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "changes/diff/version.hpp"

namespace galley::changes {

/// Larger files are never read whole: they are replaced, not diffed or merged.
inline constexpr std::uint64_t text_limit = std::uint64_t{16} << 20;

/// Git's id for a blob with this content.
std::string hash_of(std::string_view bytes);

/// The content of every version that a draft or its journal refers to, one file each.
class Blobs {
 public:
  explicit Blobs(const std::string& folder);

  /// Keeps what a path holds now.
  Version capture(const ReadOnlyTree& tree, const std::string& path) const {
    return capture(tree, path, tree.stat(path));
  }
  Version capture(const ReadOnlyTree& tree, const std::string& path,
                  const sandbox::Stat& stat) const;
  Version keep(std::string_view content, mode_t mode) const;
  /// Empty for a version without content.
  std::string read(const Version& version) const;
  /// The same, with UTF-16 as UTF-8.
  std::string read_text(const Version& version) const { return decode_text(read(version)); }
  /// No content and a link's target count as ASCII, and what is too large to diff as binary.
  Encoding encoding_of(const Version& version) const;
  /// Whether its bytes can be diffed as they are.
  bool is_text(const Version& version) const {
    return encoding_of(version) == Encoding::ascii_based;
  }
  std::string path_of(const Version& version) const;

  /// Puts a file or link at a path.
  void write(const Version& version, const Tree& tree, const std::string& path,
             sandbox::WriteOptions options = {}) const;

  void flush(const Version& version) const;
  const Tree& folder() const { return folder_; }
  void remove_all_but(const std::set<std::string>& ids) const;

 private:
  Version keep_large(const sandbox::Fd& source, mode_t mode) const;

  Tree folder_;
  mutable std::mutex mutex_;
  /// By blob. Describing one change asks for its two encodings several times each.
  mutable std::map<std::string, Encoding> recent_encodings_;
};

}  // namespace galley::changes
