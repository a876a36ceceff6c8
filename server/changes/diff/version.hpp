#pragma once

#include <cstdint>
#include <ranges>
#include <string>

#include "galley/sandbox/roots.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::changes {

using sandbox::Kind;
using sandbox::Place;
using sandbox::ReadOnlyTree;
using sandbox::Time;
using sandbox::Tree;

/// What one path held at one time.
struct Version {
  Kind kind = Kind::absent;
  /// Only a file or a folder has a mode.
  mode_t mode = 0;
  /// Git's id for a file's content or a link's target.
  std::string blob;
  std::uint64_t size = 0;

  bool exists() const { return kind != Kind::absent; }
  bool is_file() const { return kind == Kind::file; }
  bool is_folder() const { return kind == Kind::folder; }
  /// Whether the version can be stored and written again, which a FIFO or unreadable file cannot.
  bool is_known() const { return kind != Kind::special && kind != Kind::unreadable; }
  bool operator==(const Version&) const = default;
};

/// Tells one of the user's files from all others, wherever it has been moved.
struct FileIdentity {
  std::uint64_t inode = 0;
  /// The file had this ctime, so one that was born later is another.
  Time changed;

  bool operator==(const FileIdentity&) const = default;
};

/// Says how a changed path is reviewed and landed. The store holds these numbers.
enum class Role : std::uint8_t {
  /// The user reviews the path by its diff.
  ordinary = 0,
  /// A command wrote the path, and git ignores it.
  output = 1,
  /// The path is part of an existing repository's data that cannot make git run a program.
  git = 2,
  /// The path could make a program run later, so it lands only by an approval of its own.
  protected_path = 3,
};

/// These three convert to and from the forms in the store.
std::string to_string(const Version& version);
Version parse_version(const std::string& text);
Role parse_role(std::int64_t stored);

Place parent_of(const Place& place);

Time now();

/// Returns the part of a map from places that lies strictly below `folder`.
template <typename Map>
auto below(Map& map, const Place& folder) {
  // '0' is the character after '/'.
  return std::ranges::subrange(map.lower_bound({folder.layer, folder.path + "/"}),
                               map.lower_bound({folder.layer, folder.path + "0"}));
}

}  // namespace galley::changes
