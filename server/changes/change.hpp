#pragma once

#include <optional>
#include <set>
#include <vector>

#include "changes/commits/git_summary.hpp"
#include "changes/diff/blobs.hpp"
#include "changes/diff/hunks.hpp"
#include "changes/tracking/entries.hpp"

namespace galley::changes {

enum class ChangeKind : std::uint8_t {
  add,
  modify,
  remove,
  /// A file moved with at least half of its text, or a folder with those of its files that moved
  /// unchanged. Otherwise a move is a removal and an addition.
  rename,
  /// A file became a folder, or the reverse, with all that the folder holds.
  replace,
  /// One folder's git-ignored output. The versions of its `files` have only a kind.
  output,
  /// All that has changed in one repository's data: commits, refs, the index. Its place is the
  /// git folder.
  git,
};

/// The name in JSON output and in the `_galley` extension.
std::string_view name_of(ChangeKind kind);

/// What runs a file once it has landed, without anyone naming that file. From `container` on, it
/// runs on the user's machine and outside any sandbox.
enum class Autorun : std::uint8_t { none, ci, container, agent, editor, git, shell };

struct FileChange {
  Place place;
  Version before;
  Version after;
};

struct ChangeConflict {
  std::string reason;
  /// This is the version that the user has now.
  Version current;
  /// That version is an editor's unsaved text.
  bool is_unsaved = false;
};

/// The order is that of a listing.
enum class OutputAction : std::uint8_t { remove, overwrite, create };

struct OutputFile {
  OutputAction action = OutputAction::create;
  Place place;
};

/// What landing some ignored output would do to the user's files.
struct OutputListing {
  /// Only the first are listed, in the order of their actions.
  std::vector<OutputFile> files;
  bool has_more = false;
  size_t removed = 0;
  size_t overwritten = 0;
};

/// One item of a review. A folder that only comes or goes with its files is not a change itself.
struct Change {
  ChangeKind kind = ChangeKind::modify;
  Place place;
  /// A file's rename lists the old path and then the new. A folder's lists the old folder, the old
  /// paths in it and then the new ones. That folder is listed as unchanged while other changes wait
  /// in it, since a decision on the rename must leave those alone.
  std::vector<FileChange> files;
  /// The revision is a hash that changes whenever what would land does.
  std::string revision;
  std::optional<ChangeConflict> conflict;
  /// A protected change lands only by an approval of its own, never as part of "accept all".
  bool is_protected = false;
  bool by_command = false;
  /// The other names of a hard-linked file, which change with it.
  std::vector<Place> links;
  /// For a package's manifest, the changes of ignored output that it is installed into.
  std::vector<Place> needs;
  /// The change is a tool's cache, or git data that nobody would notice, so a review does not list
  /// it.
  bool is_cache = false;
  /// `Draft::changes` sets this, since it depends on the user's links and git settings.
  Autorun autorun = Autorun::none;
  /// This is filled only for the kind `git`.
  GitSummary git;
  /// `Draft::changes` fills this for the kind `output`, except for a cache. A manifest has the
  /// removals of the output that it needs.
  OutputListing output;
  /// Only `Draft::changes_with_unsaved` sets this.
  bool has_unsaved_edits = false;

  /// Returns the place to name in a review: a protected folder, or its file if only one changed.
  const Place& shown_place() const {
    return is_protected && files.size() == 1 ? files.front().place : place;
  }
  bool is_folder_rename() const {
    return kind == ChangeKind::rename && files.front().before.is_folder();
  }
  bool needs_review() const { return kind != ChangeKind::output && !is_cache; }
  bool is_one_file() const {
    return files.size() == 1 && needs_review() && kind != ChangeKind::git;
  }
  /// The two versions that one diff shows. For a file's rename they are of different paths.
  std::optional<FileChange> as_one_file() const {
    if (kind == ChangeKind::rename && !is_folder_rename())
      return FileChange{place, files.front().before, files.back().after};
    return is_one_file() ? std::optional(files.front()) : std::nullopt;
  }
  bool runs_on_users_machine() const { return autorun >= Autorun::container; }
  /// Whether an answer such as "accept the rest" may cover it before it has been shown.
  bool may_be_accepted_unseen() const {
    return is_routine() && autorun == Autorun::none && kind != ChangeKind::git;
  }
  /// Whether "accept all" includes it.
  bool is_routine() const { return needs_review() && !is_protected && !conflict; }
};

/// Groups the entries into changes, in order of path, leaving out git's data.
std::vector<Change> list_changes(const Entries& entries);
/// Groups git's data by repository. `GitChanges` completes these changes.
std::vector<Change> list_git_changes(const Entries& entries);

/// Returns every folder above any of a change's files.
std::set<Place> folders_above(const Change& change);

/// Returns the hunks that can be decided one by one. Only an edit of one text file has any.
std::vector<Hunk> hunks_of(const Blobs& blobs, const Change& change);

}  // namespace galley::changes
