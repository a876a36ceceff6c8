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
  /// Of a file or folder.
  mode_t mode = 0;
  /// Git's id for a file's content or a link's target.
  std::string blob;
  std::uint64_t size = 0;

  bool exists() const { return kind != Kind::absent; }
  bool is_file() const { return kind == Kind::file; }
  bool is_folder() const { return kind == Kind::folder; }
  /// Whether it can be kept and written again.
  bool is_known() const { return kind != Kind::special && kind != Kind::unreadable; }
  bool operator==(const Version&) const = default;
};

/// What a path is to the user. The numbers are stored.
enum class Role : std::uint8_t {
  /// Reviewed by its diff.
  ordinary = 0,
  /// Git-ignored output of commands.
  output = 1,
  /// The inert data of an existing repository.
  git = 2,
  /// Could make a program run later, so it lands only by an approval of its own.
  protected_path = 3,
};

/// The stored form.
std::string to_string(const Version& version);
Version parse_version(const std::string& text);
Role parse_role(std::int64_t stored);

Place parent_of(const Place& place);

Time now();

/// The part of a map by place that lies strictly below `folder`.
template <typename Map>
auto below(Map& map, const Place& folder) {
  // '0' is the character after '/'.
  return std::ranges::subrange(map.lower_bound({folder.layer, folder.path + "/"}),
                               map.lower_bound({folder.layer, folder.path + "0"}));
}

}  // namespace galley::changes
