#pragma once

#include <string>
#include <vector>

namespace galley::changes {

struct NewCommit {
  std::string id;
  std::string author;
  std::string message;
  /// Each is a letter of `git diff --name-status`, a space and a path.
  std::vector<std::string> files;
};

/// An id is empty on the side where the ref does not exist.
struct RefMove {
  std::string name;
  std::string before;
  std::string after;
  /// The ref had this many commits that it will not have. For a deleted ref, that no other has.
  size_t lost_commits = 0;
};

struct UpstreamChange {
  std::string branch;
  /// Such as "origin/main". It is empty if the branch loses its upstream.
  std::string upstream;
};

/// What landing the draft's git data would do to one repository.
struct GitSummary {
  /// The newest of `commit_count`, oldest first.
  std::vector<NewCommit> commits;
  size_t commit_count = 0;
  std::vector<RefMove> refs;
  /// If another branch or a detached commit would be checked out, its ref or id.
  std::string checkout;
  /// How many commits only the detached HEAD has had, which that checkout leaves behind.
  size_t abandoned_commits = 0;
  /// The messages of the stashes that would be added and dropped.
  std::vector<std::string> new_stashes;
  std::vector<std::string> dropped_stashes;
  /// The paths that would become staged, and those whose staged changes would be dropped.
  std::vector<std::string> staged;
  std::vector<std::string> unstaged;
  std::vector<UpstreamChange> upstreams;
  /// Such as "rebase", if one has been begun and not finished.
  std::string unfinished;
  /// The changed files of git's data that nothing above accounts for.
  std::vector<std::string> other_files;
  /// The paths at which the commits hold what the user's files have already, so no change shows it.
  std::vector<std::string> already_in_files;
  /// What the commits and the index hold that the draft's files do not, and so no other change
  /// shows.
  std::string unreviewed_patch;
  /// The user's settings have commits signed, which happens as they land.
  bool is_signed_on_landing = false;

  /// Whether only unreachable objects, logs and notes such as `ORIG_HEAD` have changed.
  bool is_empty() const {
    return commits.empty() && refs.empty() && checkout.empty() && new_stashes.empty() &&
           dropped_stashes.empty() && staged.empty() && unstaged.empty() && upstreams.empty() &&
           unfinished.empty() && other_files.empty();
  }
};

}  // namespace galley::changes
