#pragma once

#include <optional>
#include <set>
#include <vector>

#include "changes/diff/blobs.hpp"
#include "changes/diff/hunks.hpp"
#include "changes/tracking/entries.hpp"

namespace galley::changes {

enum class ChangeKind : std::uint8_t {
  add,
  modify,
  remove,
  /// Only with the content unchanged. Otherwise it is a removal and an addition.
  rename,
  /// A file became a folder, or the reverse, with all that the folder holds.
  replace,
  /// One folder's git-ignored output. The versions of its `files` have only a kind.
  output,
};

struct FileChange {
  Place place;
  Version before;
  Version after;
};

struct ChangeConflict {
  std::string reason;
  /// The user's version.
  Version current;
};

/// What the user decides on. It leaves out the folders that come and go with their files.
struct Change {
  ChangeKind kind = ChangeKind::modify;
  Place place;
  /// For a rename, the old path and then the new.
  std::vector<FileChange> files;
  /// Changes whenever what would land does.
  std::string revision;
  std::optional<ChangeConflict> conflict;
  /// Lands only by an approval of its own, never as part of "all".
  bool is_protected = false;
  bool by_command = false;

  /// A protected folder stands for its files, but a lone one is worth naming.
  const Place& shown_place() const {
    return is_protected && files.size() == 1 ? files.front().place : place;
  }
  bool needs_review() const { return kind != ChangeKind::output; }
  /// Whether "accept all" and `bypass` include it.
  bool is_routine() const { return needs_review() && !is_protected && !conflict; }
};

/// Groups the entries, git's data aside, in order of path.
std::vector<Change> list_changes(const Entries& entries);

/// Every folder on the way to one of a change's files.
std::set<Place> folders_above(const Change& change);

/// The hunks that can be decided one by one. None unless the change edits one text file.
std::vector<Hunk> hunks_of(const Blobs& blobs, const Change& change);

}  // namespace galley::changes
