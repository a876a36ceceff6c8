#pragma once

#include <memory>

#include "changes/decision.hpp"
#include "changes/reversal/draft_parts.hpp"

namespace galley::changes {

/// Makes one change of each repository's waiting git data, and keeps that consistent with what the
/// user decides on the files. It remembers git's answers while the data stays the same. Callers
/// hold the workspace's lock.
class GitChanges {
 public:
  explicit GitChanges(const DraftParts& draft);
  ~GitChanges();
  GitChanges(const GitChanges&) = delete;
  GitChanges& operator=(const GitChanges&) = delete;

  /// As of the last sync. Those with nothing that a user would notice have `is_cache` set.
  std::vector<Change> list();
  /// Drops unnoticeable data that could not land, and has ignored files reviewed once a commit or
  /// the index holds them. Returns whether the draft needs another sync.
  bool tidy();
  /// Call it before a command, which may take a change that has come back for review out of the
  /// files and into a commit or a stash. The next `tidy` then has that wait for an answer too.
  void remember_returned_changes();
  /// Whether waiting git data has a version of this file.
  bool has_version_of(const Place& place);

  /// Gives an obstacle to accepted git data that holds anything which does not land with it, and
  /// signs the rest. Git data that cannot land holds back its files, since those of `git stash`
  /// without the stash would be a loss. The user's own answers hold while it only has to wait. What
  /// a stash has taken from the user's files lands only with it or after it, and is dropped with
  /// it.
  void prepare_landing(std::vector<Outcome>& outcomes, const std::vector<Change>& waiting,
                       bool is_unasked);
  /// Whether all that some git data holds lands with `outcomes`.
  bool can_land_with(const Change& git, const std::vector<Outcome>& outcomes,
                     const std::vector<Change>& waiting) {
    return !missing_part(git, outcomes, waiting);
  }
  /// Does only what `prepare_landing` does about stashes.
  void keep_all_stashed_work(std::vector<Outcome>& outcomes, const std::vector<Change>& waiting);

 private:
  class Examined;

  Examined& examine(const Change& change);
  std::optional<std::string> rejected_part(Examined& examined);
  std::optional<std::string> missing_part(const Change& git, const std::vector<Outcome>& outcomes,
                                          const std::vector<Change>& waiting);
  void require_answer_if_returned(const Change& git, Examined& examined);
  void keep_stashed_work(const Change& git, std::vector<Outcome>& outcomes,
                         const std::vector<Change>& waiting);
  void sign(Outcome& git);
  void hold_back_files(const Change& git, std::vector<Outcome>& outcomes);

  const DraftParts draft_;
  const std::string scratch_folder_;
  std::map<Place, std::unique_ptr<Examined>> examined_;
  std::vector<FileChange> returned_;
  std::uint64_t tidied_generation_ = 0;
  /// The files of the rejections that can still be restored, by their ids.
  std::map<std::int64_t, KeptFiles> rejections_;
};

}  // namespace galley::changes
