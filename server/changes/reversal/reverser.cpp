#include "changes/reversal/reverser.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/reversal/kept_files.hpp"
#include "changes/reversal/reopening.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// Returns the rejections that `is_wanted` picks from the first batch in which it picks any.
std::vector<std::int64_t> first_batch(const std::vector<Reversal>& rejections,
                                      const auto& is_wanted) {
  std::vector<std::int64_t> ids;
  const Reversal* first = nullptr;
  for (const Reversal& rejection : rejections) {
    if ((first != nullptr && rejection.batch != first->batch) || !is_wanted(rejection)) continue;
    if (first == nullptr) first = &rejection;
    ids.push_back(rejection.id);
  }
  return ids;
}

/// Returns the rejections to restore, newest first.
std::vector<std::int64_t> choose_rejections(const DraftParts& draft,
                                            const std::vector<std::string>& paths) {
  Reversals& reversals = draft.storage.reversals();
  const std::vector<Reversal> all = reversals.rejections();
  if (paths.empty()) return first_batch(all, [](const Reversal&) { return true; });
  std::set<std::int64_t, std::greater<>> chosen;
  for (const std::string& path : paths) {
    const auto is_named = [&](const Place& place) {
      return sandbox::is_within(
          sandbox::join(draft.backend.layers().at(place.layer).path, place.path), path);
    };
    const std::vector<std::int64_t> ids = first_batch(all, [&](const Reversal& rejection) {
      const KeptFiles files = reversals.files_of(rejection.id);
      return std::ranges::any_of(files | std::views::keys, is_named);
    });
    if (ids.empty()) throw Error("nothing that was rejected or discarded is kept at {}", path);
    chosen.insert(ids.begin(), ids.end());
  }
  return {chosen.begin(), chosen.end()};
}

/// Returns the places by which the user knows a change: not the folders that come with its files.
std::vector<Place> shown_places(const DraftParts& draft, const KeptFiles& files) {
  std::vector<Place> places;
  for (const auto& [place, file] : files) {
    const bool is_shown =
        file.role == Role::output ? !files.contains(parent_of(place)) : below(files, place).empty();
    if (is_shown) places.push_back(draft.shown_place(place));
  }
  return places;
}

void sort_and_deduplicate(std::vector<Place>& places) {
  const std::set<Place> unique(places.begin(), places.end());
  places.assign(unique.begin(), unique.end());
}

}  // namespace

template <typename Files>
void Reverser::require_git_idle(const Files& files) const {
  const auto is_git_data = [](const auto& file) { return file.second.role == Role::git; };
  if (draft_.tracker.writers().is_foreground_running() && std::ranges::any_of(files, is_git_data))
    throw Error("That would change git's data, which a running command may use. Stop it, or wait.");
}

void Reverser::note_return() {
  last_return_ = draft_.tracker.last_sync();
}

/// Once one landing has been replayed, a failure is part of the result, and no longer an error.
void Reverser::for_each_landing(const std::vector<std::int64_t>& landings, Undone& result,
                                const std::function<void(std::int64_t)>& work) {
  for (const std::int64_t landing : landings) {
    try {
      draft_.checkpoints.on_behalf_of(draft_.checkpoints.owner_of_landing(landing),
                                      draft_.tracker.entries(), [&] { work(landing); });
    } catch (const std::exception& failure) {
      if (!result.found_landing) throw;
      result.failure = failure.what();
      break;
    }
  }
  sort_and_deduplicate(result.files);
}

Undone Reverser::undo(bool gives_up) {
  Journal& journal = draft_.storage.journal();
  draft_.storage.lander().recover();
  if (journal.take_interrupted()) {
    draft_.tracker.sync();
    return {.found_landing = true, .was_interrupted = true};
  }
  const std::vector<std::int64_t> landings = journal.next_to_undo();
  if (landings.empty()) return {};
  for (const std::int64_t landing : landings) {
    require_git_idle(journal.steps_of(landing));
  }
  draft_.tracker.sync();
  StepReplay replay(draft_.storage, reversals().add({.kind = ReversalKind::undo}), gives_up);
  for_each_landing(landings, replay.result(), [&](std::int64_t landing) {
    const Steps steps = replay.undo(landing);
    draft_.storage.after_landing([&] { reopen_undone(steps, replay.result()); });
  });
  return replay.result();
}

void Reverser::reopen_undone(const Steps& steps, Undone& result) {
  Reopening reopening(draft_);
  if (draft_.backend.is_prepared()) reopening.add_undone(steps);
  draft_.tracker.base_on_disk([&](const Place& place) { return steps.contains(place); });
  for (const auto& [place, reason] : reopening.apply()) {
    draft_.storage.notices().add(
        store::Reader::user,
        fmt::format("{} is not back in the draft, so only a redo brings it back: {}", place.path,
                    reason));
  }
  note_return();
  result.is_in_review = draft_.backend.is_prepared();
}

Redone Reverser::redo(const Reversal& reversal, bool gives_up,
                      const std::function<void()>& restore_conversation) {
  Journal& journal = draft_.storage.journal();
  const std::vector<std::int64_t> landings = journal.undone_by(reversal.id);
  for (const std::int64_t landing : landings) {
    require_git_idle(journal.steps_undone_by(reversal.id, landing));
  }
  Redone result{.is_rewind = reversal.kind == ReversalKind::rewind,
                .is_incomplete = reversal.is_incomplete};
  StepReplay replay(draft_.storage, reversal.id, gives_up);
  if (!result.is_rewind) {
    draft_.tracker.sync();
    for_each_landing(landings, replay.result(), [&](std::int64_t landing) {
      const Steps steps = replay.redo(landing);
      draft_.storage.after_landing([&] { settle_redone(draft_, steps); });
    });
  } else {
    if (reversal.checkpoint_before != 0) redo_rewind(reversal, replay, result);
    restore_conversation();
    replay.result().found_landing = true;
  }
  static_cast<Undone&>(result) = replay.result();
  draft_.storage.after_landing([&] {
    if (journal.undone_by(reversal.id).empty()) return reversals().mark_taken_back({reversal.id});
    reversals().reduce_to_undo(reversal.id);
  });
  return result;
}

/// Each part is a merge, so it can be run again after a failure or a kill.
void Reverser::redo_rewind(const Reversal& reversal, StepReplay& replay, Redone& result) try {
  const Checkpoint before = draft_.checkpoints.load(reversal.checkpoint_before);
  const Checkpoint after = draft_.checkpoints.load(reversal.checkpoint_after);
  draft_.tracker.sync();
  draft_.checkpoints.return_to(reversal.session, reversal.id);
  draft_.checkpoints.on_behalf_of(nobody, draft_.tracker.entries(), [&] {
    // What does not merge here is displaced below, or shows as a conflict.
    take_out_of_view(draft_, only_in(after, before));
    for (const std::int64_t landing : draft_.storage.journal().undone_by(reversal.id)) {
      settle_redone(draft_, replay.redo(landing));
    }
    KeptFiles files = reversals().files_of(reversal.id);
    for (const auto& [place, change] : only_in(before, after)) {
      files[place] = {change.base, change.proposed};
    }
    Reopening reopening(draft_);
    reopening.add(files);
    std::ranges::copy(reopening.apply(), std::back_inserter(replay.result().conflicts));
    result.displaced = reopening.displaced();
  });
  sort_and_deduplicate(replay.result().files);
  note_return();
} catch (const std::exception& failure) {
  throw Error(
      "The redo has not finished, and some files may be back already. The next redo goes on "
      "with it. {}",
      failure.what());
}

Restored Reverser::restore(const std::vector<std::string>& paths) {
  std::vector<std::int64_t> ids = choose_rejections(draft_, paths);
  if (ids.empty()) return {};
  draft_.tracker.sync();
  Restored result;
  Reopening reopening(draft_);
  std::map<Place, std::int64_t> rejection_at;
  for (const std::int64_t id : ids) {
    const KeptFiles files = reversals().files_of(id);
    require_git_idle(files);
    reopening.add(files);
    std::ranges::copy(shown_places(draft_, files), std::back_inserter(result.files));
    for (const auto& [place, file] : files) {
      rejection_at[place] = id;
    }
  }
  result.conflicts = reopening.apply();
  result.displaced = reopening.displaced();
  note_return();
  // What had no room stays, for another try.
  for (const Conflict& conflict : result.conflicts) {
    std::erase(ids, rejection_at.at(conflict.place));
    std::erase(result.files, conflict.place);
  }
  reversals().mark_taken_back(ids);
  sort_and_deduplicate(result.files);
  return result;
}

Rewind Reverser::rewind_to(const std::string& owner, std::int64_t checkpoint) {
  draft_.tracker.sync();
  return {draft_, draft_.checkpoints.ranges(owner, checkpoint, draft_.tracker.entries())};
}

RewindPreview Reverser::preview_rewind(const std::string& owner, std::int64_t checkpoint) {
  return rewind_to(owner, checkpoint).preview();
}

RewindResult Reverser::rewind(const std::string& owner, std::int64_t checkpoint) {
  Rewind rewind = rewind_to(owner, checkpoint);
  Checkpoints& checkpoints = draft_.checkpoints;
  const KeptFiles output = OutputKeeper(draft_).keep(rewind.output());
  const std::string latest = checkpoints.latest_owner();
  RewindResult result{
      reversals().add({.kind = ReversalKind::rewind,
                       .batch = random_id(),
                       .session = owner,
                       .checkpoint_before = checkpoints.add(nobody, draft_.tracker.entries())},
                      output)};
  try {
    result.conflicts = std::move(rewind).run(result.reversal);
    reversals().set_checkpoint_after(result.reversal,
                                     checkpoints.add(latest, draft_.tracker.entries()));
    checkpoints.disown_from(owner, checkpoint, result.reversal);
  } catch (const std::exception& failure) {
    throw Error(
        "The rewind has not finished, and some files may have gone back. Rewind again to go "
        "on, or redo to take it back. {}",
        failure.what());
  }
  return result;
}

}  // namespace galley::changes
