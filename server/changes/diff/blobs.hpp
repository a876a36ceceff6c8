#pragma once

#include <array>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/encoding.hpp"
#include "changes/diff/version.hpp"

namespace galley::changes {

/// Larger files are never read whole: they are replaced, not diffed or merged.
inline constexpr std::uint64_t text_limit = std::uint64_t{16} << 20;

/// Returns git's id for a blob with this content.
std::string hash_of(std::string_view bytes);

/// Owns a folder with the content of every version that a draft or its journal refers to, in files
/// named by hash. Any thread may read from it, even without the workspace's lock, and whoever holds
/// that may store versions from several threads.
class Blobs {
 public:
  explicit Blobs(const std::string& folder);

  /// Stores what a path holds now, and returns its version.
  Version capture(const ReadOnlyTree& tree, const std::string& path) const {
    return capture(tree, path, tree.stat(path));
  }
  Version capture(const ReadOnlyTree& tree, const std::string& path,
                  const sandbox::Stat& stat) const;
  Version keep(std::string_view content, mode_t mode) const;
  /// Returns a version's bytes. A folder or an absent path has none.
  std::string read(const Version& version) const;
  /// Like `read`, but converts UTF-16 to UTF-8.
  std::string read_text(const Version& version) const { return decode_text(read(version)); }
  /// A link, folder or absent path counts as ASCII, and a file that is too large to diff as binary.
  Encoding encoding_of(const Version& version) const;
  /// Whether a version's bytes can be diffed without converting them.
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
  /// Two threads must not write one blob. Its first digit picks the mutex.
  mutable std::array<std::mutex, 16> writing_;
  mutable std::mutex writing_large_;
  /// Guards `encodings_`, a cache, since describing one change asks for each several times.
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, Encoding> encodings_;
};

}  // namespace galley::changes
