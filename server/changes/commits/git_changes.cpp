#include "changes/commits/git_changes.hpp"

#include <algorithm>
#include <utility>

#include "changes/commits/containment.hpp"
#include "changes/commits/ref_changes.hpp"
#include "changes/commits/signing.hpp"
#include "changes/git/git_data.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

bool has_only_objects(const Change& change) {
  return std::ranges::all_of(change.files, [](const FileChange& file) {
    return is_object_data(file.place.path) || (!file.before.is_file() && !file.after.is_file());
  });
}

std::optional<std::string> program_in(const Blobs& blobs, const Change& change) {
  for (const FileChange& file : change.files) {
    if (names_a_program(blobs, file.place.path, file.after))
      return "an unfinished rebase or cherry-pick names a program that your git would run";
  }
  return std::nullopt;
}

bool is_in_output(const Entries& entries, Place place) {
  for (; !place.path.empty(); place = parent_of(place)) {
    const auto entry = entries.find(place);
    if (entry != entries.end()) return entry->second.role == Role::output;
  }
  return false;
}

/// Returns what the user's file has of a change once a decision on it has been carried out.
Version landed_version(const Blobs& blobs, const FileChange& file, const Outcome* outcome) {
  if (outcome == nullptr || !outcome->landed()) return file.before;
  const Decision& decision = outcome->decision;
  return decision.hunks.empty() ? file.after : apply_parts(blobs, decision, {Verdict::accept});
}

}  // namespace

/// What git has said about one revision of a change.
class GitChanges::Examined {
 public:
  Examined(const DraftParts& draft, const Change& change, const std::string& scratch_folder)
      : revision(change.revision), draft_(draft) {
    if (has_only_objects(change)) return;
    try {
      diff = std::make_unique<RepositoryDiff>(draft.backend, draft.blobs(), change, scratch_folder);
      summary_ = diff->summary();
      summary_.is_signed_on_landing =
          summary_.commit_count > 0 && signs_commits(diff->after().original());
      for (const auto& [path, versions] : diff->files()) {
        if (const auto place = place_of(path)) paths[*place] = path;
      }
      failure = program_in(draft.blobs(), change);
    } catch (const std::exception& error) {
      failure = fmt::format("git cannot read it: {}", error.what());
    }
  }

  const GitSummary& summary() {
    if (!diff) return summary_;
    try {
      const auto unreviewed =
          std::pair(not_in_draft(diff->committed()), not_in_draft(diff->staged()));
      summary_.already_in_files = already_in_files(unreviewed.first);
      if (std::exchange(patched_, unreviewed) != unreviewed)
        summary_.unreviewed_patch = diff->patch_of(unreviewed.first, unreviewed.second);
    } catch (const std::exception& error) {
      summary_.unreviewed_patch = fmt::format("Git cannot show this: {}", error.what());
    }
    return summary_;
  }

  /// Returns the draft's version of a file, whether or not it is changed.
  Version in_draft(const Place& place) {
    if (const Entry* entry = draft_.entry_at(place)) return entry->proposed;
    CachedStat& cached = unchanged_[place];
    update_cached(draft_.blobs(), draft_.backend.real(place.layer), place.path, cached);
    return cached.version;
  }

  bool holds(const FileChange& edit, const Version& kept) {
    const auto path = paths.find(edit.place);
    if (!diff || path == paths.end() || edit.before == edit.after) return false;
    const auto [answer, is_new] = answers_.try_emplace(
        path->second + '\0' + to_string(edit.before) + to_string(edit.after) + to_string(kept),
        true);
    if (!is_new) return answer->second;
    try {
      answer->second = std::ranges::any_of(diff->files().at(path->second), [&](const auto& stored) {
        return holds_missing_edit(diff->after(), draft_.blobs(), stored, edit, kept);
      });
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it may hold anything.
    }
    return answer->second;
  }

  /// Whether the edit takes uncommitted work of the user's out of the file and into a new stash.
  bool stashes_users_work(const FileChange& edit) {
    const auto path = paths.find(edit.place);
    if (!diff || path == paths.end()) return false;
    const auto [first, last] = diff->newly_stashed().equal_range(path->second);
    const auto had_work = [&](const auto& file) { return file.second != edit.before.blob; };
    return std::any_of(first, last, had_work) &&
           holds({edit.place, edit.after, edit.before}, edit.after);
  }

  const std::string revision;
  std::unique_ptr<RepositoryDiff> diff;
  /// Why the change cannot land, whatever the user decides on the files.
  std::optional<std::string> failure;
  /// Maps each file that git has a version of to its path in the worktree.
  std::map<Place, std::string> paths;
  bool has_pinned_output = false;

 private:
  using Paths = std::vector<std::string>;

  Paths not_in_draft(const std::map<std::string, StoredFile>& files) {
    // Each comparison of texts starts git.
    constexpr size_t compared_texts_limit = 200;
    Paths missing;
    for (const auto& [path, stored] : files) {
      const auto place = place_of(path);
      const Version version = place ? in_draft(*place) : Version();
      if (version.blob == stored.id) continue;
      const auto [same, is_new] = same_texts_.try_emplace(stored.id + version.blob, false);
      if (is_new && diff && same_texts_.size() <= compared_texts_limit)
        same->second = has_same_text(diff->after(), draft_.blobs(), stored, version);
      if (!same->second) missing.push_back(path);
    }
    return missing;
  }

  Paths already_in_files(const Paths& unreviewed) const {
    Paths found;
    for (const auto& [place, path] : paths) {
      const Entry* entry = draft_.entry_at(place);
      if (diff && diff->committed().contains(path) && (entry == nullptr || !entry->is_changed()) &&
          !std::ranges::binary_search(unreviewed, path))
        found.push_back(path);
    }
    return found;
  }

  std::optional<Place> place_of(const std::string& path) const {
    const std::string worktree = diff ? diff->after().original().worktree : "";
    const auto names = sandbox::components(path);
    // A tree that a command has made can hold any name.
    if (worktree.empty() || sandbox::dot_git_prefix(path) || std::ranges::count(names, "..") > 0)
      return std::nullopt;
    return sandbox::locate(draft_.backend.layers(), sandbox::join(worktree, path));
  }

  const DraftParts& draft_;
  GitSummary summary_;
  std::optional<std::pair<Paths, Paths>> patched_;
  std::map<std::string, bool> same_texts_;
  std::map<Place, CachedStat> unchanged_;
  std::map<std::string, bool> answers_;
};

GitChanges::GitChanges(const DraftParts& draft)
    : draft_(draft), scratch_folder_(sandbox::join(draft.storage.folder(), "rules/commits")) {}

GitChanges::~GitChanges() = default;

GitChanges::Examined& GitChanges::examine(const Change& change) {
  std::unique_ptr<Examined>& known = examined_[change.place];
  if (!known || known->revision != change.revision)
    known = std::make_unique<Examined>(draft_, change, scratch_folder_);
  return *known;
}

std::vector<Change> GitChanges::list() {
  std::vector<Change> changes = list_git_changes(draft_.tracker.entries());
  std::erase_if(examined_, [&](const auto& known) {
    return std::ranges::count(changes, known.first, &Change::place) == 0;
  });
  for (Change& change : changes) {
    Examined& examined = examine(change);
    change.git = examined.summary();
    change.is_cache = change.git.is_empty() && !examined.failure;
    if (change.conflict) continue;
    auto reason = examined.failure;
    if (!reason)
      reason = RefChanges(draft_.blobs(), draft_.backend.real(change.place.layer), change.files)
                   .head_conflict();
    if (!reason) reason = rejected_part(examined);
    if (reason) change.conflict = ChangeConflict{*reason};
  }
  return changes;
}

/// A rejection counts only while the draft lacks its lines, so one that the user has restored or
/// asked for again does not.
std::optional<std::string> GitChanges::rejected_part(Examined& examined) {
  if (examined.paths.empty()) return std::nullopt;
  Reversals& reversals = draft_.storage.reversals();
  std::map<std::int64_t, KeptFiles> known = std::exchange(rejections_, {});
  for (const Reversal& rejection : reversals.rejections()) {
    auto files = known.extract(rejection.id);
    KeptFiles& kept = rejections_[rejection.id];
    kept = files ? std::move(files.mapped()) : reversals.files_of(rejection.id);
    std::erase_if(kept, [](const auto& file) { return file.second.role != Role::ordinary; });
  }
  for (const auto& [id, files] : rejections_) {
    for (const auto& [place, file] : files) {
      if (examined.paths.contains(place) &&
          examined.holds({place, file.base, file.proposed}, examined.in_draft(place)))
        return "it holds what you rejected in " + notice_name(draft_.backend, place);
    }
  }
  return std::nullopt;
}

bool GitChanges::tidy() {
  Tracker& tracker = draft_.tracker;
  if (tracker.writers().is_foreground_running()) return false;
  bool has_changed = false;
  const bool is_tidy =
      std::exchange(tidied_generation_, tracker.generation()) == tracker.generation();
  for (const Change& change : is_tidy ? std::vector<Change>() : list()) {
    const auto has_returned = [&](const FileChange& file) {
      return tracker.entries().at(file.place).needs_answer;
    };
    if (change.is_cache && (change.conflict || std::ranges::any_of(change.files, has_returned))) {
      for (const FileChange& file : change.files | std::views::reverse) {
        tracker.release(file.place);
      }
      has_changed = true;
    }
    Examined& examined = examine(change);
    if (!change.is_cache) require_answer_if_returned(change, examined);
    if (!examined.diff || std::exchange(examined.has_pinned_output, true)) continue;
    for (const auto& [place, path] : examined.paths) {
      if (examined.diff->stashed_paths().contains(path) || !is_in_output(tracker.entries(), place))
        continue;
      tracker.pin(place, true);
      has_changed = true;
    }
  }
  returned_.clear();
  return has_changed;
}

void GitChanges::remember_returned_changes() {
  if (!draft_.tracker.index().has_returned) return;
  for (const auto& [place, entry] : draft_.tracker.entries()) {
    if (entry.needs_answer && entry.role != Role::git)
      returned_.push_back({place, entry.base, entry.proposed});
  }
}

void GitChanges::require_answer_if_returned(const Change& git, Examined& examined) {
  const auto is_held = [&](const FileChange& file) { return examined.holds(file, file.before); };
  if (std::ranges::none_of(returned_, is_held)) return;
  for (const FileChange& file : git.files) {
    draft_.tracker.require_answer(file.place);
  }
  draft_.tracker.save();
}

bool GitChanges::has_version_of(const Place& place) {
  return std::ranges::any_of(
      list(), [&](const Change& change) { return examine(change).paths.contains(place); });
}

void GitChanges::prepare_landing(std::vector<Outcome>& outcomes, const std::vector<Change>& waiting,
                                 bool is_unasked) {
  for (Outcome& git : outcomes) {
    if (git.decision.change.kind != ChangeKind::git) continue;
    const bool is_accepted = git.decision.has(Verdict::accept);
    if (draft_.tracker.writers().is_foreground_running() &&
        (is_accepted || git.decision.has(Verdict::reject)))
      git = {{git.decision.change}, "a running command may be using git. Stop it, or wait"};
    if (!is_accepted) continue;
    if (!git.obstacle) {
      git.obstacle = missing_part(git.decision.change, outcomes, waiting);
      if (git.obstacle && !is_unasked) continue;
    }
    if (!git.obstacle) sign(git);
    if (git.obstacle) hold_back_files(git.decision.change, outcomes);
  }
  keep_all_stashed_work(outcomes, waiting);
}

void GitChanges::keep_all_stashed_work(std::vector<Outcome>& outcomes,
                                       const std::vector<Change>& waiting) {
  for (const Change& change : waiting) {
    if (change.kind == ChangeKind::git && !change.git.new_stashes.empty())
      keep_stashed_work(change, outcomes, waiting);
  }
}

std::optional<std::string> GitChanges::missing_part(const Change& git,
                                                    const std::vector<Outcome>& outcomes,
                                                    const std::vector<Change>& waiting) {
  std::map<std::string, const Outcome*> by_revision;
  for (const Outcome& outcome : outcomes) {
    by_revision[outcome.decision.change.revision] = &outcome;
  }
  Examined& examined = examine(git);
  for (const Change& change : waiting) {
    if (change.kind == ChangeKind::git || !change.needs_review()) continue;
    const Outcome* outcome = by_revision[change.revision];
    for (const FileChange& file : change.files) {
      const Version landed = landed_version(draft_.blobs(), file, outcome);
      if (!examined.holds({file.place, landed, file.after}, landed)) continue;
      const std::string name = notice_name(draft_.backend, file.place);
      if (outcome != nullptr && outcome->decision.has(Verdict::reject))
        return "it holds what you rejected in " + name;
      return fmt::format("it holds a change to {}, which has to be accepted first", name);
    }
  }
  return std::nullopt;
}

/// Without the stash, such a change would be the loss of the user's work.
void GitChanges::keep_stashed_work(const Change& git, std::vector<Outcome>& outcomes,
                                   const std::vector<Change>& waiting) {
  const auto outcome_of = [&](const Change& change) {
    return std::ranges::find(outcomes, change.revision, [](const Outcome& outcome) {
      return outcome.decision.change.revision;
    });
  };
  const auto own = outcome_of(git);
  if (own != outcomes.end() && own->landed()) return;
  const bool is_dropped = own != outcomes.end() && own->decision.has(Verdict::reject);
  const auto is_stashed = std::bind_front(&Examined::stashes_users_work, &examine(git));
  for (const Change& change : waiting) {
    if (change.kind == ChangeKind::git || std::ranges::none_of(change.files, is_stashed)) continue;
    const auto outcome = outcome_of(change);
    if (outcome == outcomes.end()) {
      if (is_dropped)
        outcomes.push_back(
            {{.change = change, .whole = {Verdict::reject}, .follows_another = true}});
    } else if (is_dropped && outcome->decision.whole.verdict != Verdict::reject) {
      *outcome = {{.change = change, .whole = {Verdict::reject}, .follows_another = true}};
    } else if (outcome->landed()) {
      outcome->obstacle =
          "your own work in it has gone into a stash, which has to be accepted first";
    }
  }
}

void GitChanges::sign(Outcome& git) {
  Change& change = git.decision.change;
  Examined& examined = examine(change);
  if (!examined.diff || !examined.summary().is_signed_on_landing) return;
  try {
    change.files = with_signed_commits(draft_.backend, draft_.blobs(), change, *examined.diff,
                                       scratch_folder_);
  } catch (const std::exception& failure) {
    git.obstacle = fmt::format("the commits could not be signed: {}", failure.what());
  }
}

void GitChanges::hold_back_files(const Change& git, std::vector<Outcome>& outcomes) {
  const auto examined = examined_.find(git.place);
  if (examined == examined_.end()) return;
  // Data that git cannot read may hold any file.
  const bool is_unreadable = examined->second->failure && !examined->second->diff;
  const auto is_in_git = [&](const FileChange& file) {
    return is_unreadable || examined->second->paths.contains(file.place);
  };
  std::set<Place> needed_output;
  for (Outcome& outcome : outcomes) {
    const Change& change = outcome.decision.change;
    const bool follows = outcome.decision.follows_another && needed_output.contains(change.place);
    if (!outcome.landed() || (!follows && std::ranges::none_of(change.files, is_in_git))) continue;
    outcome.obstacle = "it belongs with changes to git that cannot land";
    needed_output.insert(change.needs.begin(), change.needs.end());
  }
}

}  // namespace galley::changes
