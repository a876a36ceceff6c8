#include "changes/draft.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "changes/diff/renames.hpp"
#include "changes/output/needed_output.hpp"
#include "changes/reversal/kept_files.hpp"
#include "changes/tracking/view_writer.hpp"
#include "changes/units.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

Draft::Draft(store::Database& database, const std::string& id, const DraftSettings& settings)
    : storage_(database, id, settings.layers), checkpoints_(database, id) {
  sandbox::OpenedDraft opened =
      sandbox::open_draft({.storage = storage_.folder(),
                           .layers = storage_.layers(),
                           .home = settings.home,
                           .hidden = settings.hidden,
                           .omitted = settings.omitted,
                           .copy_cache = settings.is_temporary ? "" : copy_cache_folder(database)},
                          settings.kind);
  backend_ = std::move(opened.backend);
  why_a_mirror_ = std::move(opened.why_a_mirror);
  tracker_ = std::make_unique<Tracker>(*backend_, storage_.blobs(), database, id,
                                       sandbox::join(storage_.folder(), "rules"));
  const DraftParts parts{storage_, *backend_, *tracker_, checkpoints_};
  reverser_ = std::make_unique<Reverser>(parts);
  git_changes_ = std::make_unique<GitChanges>(parts);
  sync();
}

Draft::~Draft() {
  git_changes_.reset();
  tracker_.reset();
  backend_.reset();
  try {
    storage_.tidy();
  } catch (const std::exception& failure) {
    spdlog::warn("cannot tidy {}: {}", storage_.folder(), failure.what());
  }
}

void Draft::watch(HeldPaths::Source held, Writers::Source writers) {
  tracker_->held().set_source(std::move(held));
  tracker_->writers().set_source(std::move(writers));
}

void Draft::begin_command() {
  git_changes_->remember_returned_changes();
  tracker_->begin_foreground();
}

std::vector<Place> Draft::sync() {
  std::vector<Place> dropped = tracker_->sync();
  if (git_changes_->tidy()) tracker_->sync();
  return dropped;
}

std::vector<Place> Draft::sync_reported() {
  std::vector<Place> dropped = tracker_->sync_reported();
  if (git_changes_->tidy()) tracker_->sync();
  return dropped;
}

void Draft::sync_thoroughly() {
  tracker_->check_outputs_thoroughly();
  forget_output_listings();
  if (git_changes_->tidy()) tracker_->sync();
}

std::vector<Change> Draft::changes() const {
  std::vector<Change> listed = list_changes(tracker_->entries());
  pair_edited_renames(similarity_, listed);
  output_lister_.list(listed, *backend_, entries(), last_sync());
  add_needed_removals(listed);
  autorun_marker_.mark(listed, *backend_, last_sync());
  for (Change& change : git_changes_->list()) {
    if (change.needs_review()) listed.push_back(std::move(change));
  }
  return listed;
}

/// No entry changes when a command writes within ignored output, so its listings count too.
std::uint64_t Draft::revision() const {
  if (std::exchange(revision_.generation, tracker_->generation()) != tracker_->generation()) {
    ++revision_.number;
    Entries outputs;
    for (const Place& place : tracker_->index().outputs) {
      outputs.emplace(place, entries().at(place));
    }
    revision_.outputs = list_changes(outputs);
  }
  std::vector<Change> outputs = revision_.outputs;
  output_lister_.list(outputs, *backend_, entries(), last_sync());
  std::string listings;
  for (const Change& change : outputs) {
    listings += change.revision + (change.output.has_more ? '+' : '.');
    for (const OutputFile& file : change.output.files) {
      listings += file.place.path + '\0';
    }
  }
  if (std::exchange(revision_.output_listings, listings) != listings) ++revision_.number;
  return revision_.number;
}

bool Draft::has_change_at(const Place& place) const {
  const auto entry = tracker_->entries().find(place);
  return entry != tracker_->entries().end() && entry->second.is_changed();
}

bool Draft::has_new_changes_to_review() const {
  return std::ranges::any_of(changes(), [this](const Change& change) {
    return change.needs_review() && !candidate_for(change).needs_answer;
  });
}

bool Draft::is_empty() const {
  return std::ranges::none_of(tracker_->entries(),
                              [](const auto& entry) { return entry.second.is_changed(); });
}

/// Output must not land by a listing that a later command has outdated.
std::vector<Change> Draft::changes_to_decide(const std::vector<Decision>& decisions) {
  const auto involves_output = [](const Decision& decision) {
    return !decision.change.needs_review() || !decision.change.needs.empty();
  };
  if (std::ranges::any_of(decisions, involves_output)) forget_output_listings();
  return changes();
}

/// Adds the output that follows a manifest, and says what stands in the way of each decision.
std::vector<Outcome> Draft::judge(const std::vector<Decision>& decisions,
                                  const std::vector<Change>& waiting) {
  const std::vector<Decision> all = with_needed_output(decisions, waiting);
  std::map<std::string, Change> current;
  for (const Change& change : waiting) {
    current.emplace(change.revision, change);
  }
  const auto has_changed_since_sync = [this](const FileChange& file) {
    return tracker_->has_changed_since_sync(file.place);
  };
  const auto is_unfinished = [this](const FileChange& file) {
    return tracker_->is_unfinished(file.place);
  };
  tracker_->held().update();
  const auto is_in_use = [this](const FileChange& file) {
    return tracker_->held().is_in_use(file.place);
  };
  std::vector<Outcome> outcomes;
  for (const Decision& decision : all) {
    Outcome& outcome = outcomes.emplace_back(Outcome{decision});
    const auto same = current.extract(decision.change.revision);
    const bool is_git = decision.change.kind == ChangeKind::git;
    if (same && is_git) outcome.decision.change = same.mapped();
    if (!same || std::ranges::any_of(same.mapped().files, has_changed_since_sync)) {
      // Accepted git data has to hold back its files.
      if (!is_git || !decision.has(Verdict::accept)) outcome.decision = {decision.change};
      outcome.obstacle = "it has changed since it was shown";
    } else if (decision.has(Verdict::accept) &&
               std::ranges::any_of(same.mapped().files, is_unfinished)) {
      outcome.obstacle = "a running command has changed it, and may not have finished";
    } else if (const auto& conflict = same.mapped().conflict;
               conflict && decision.has(Verdict::accept)) {
      outcome.obstacle = conflict->reason;
    } else if (!same.mapped().needs_review() && decision.has(Verdict::accept) &&
               std::ranges::any_of(same.mapped().files,
                                   std::bind_front(&Draft::is_omitted, this))) {
      outcome.obstacle = "it was made without your own, which sandbox.omit leaves out";
    } else if (!same.mapped().needs_review() && decision.has(Verdict::reject) &&
               std::ranges::any_of(same.mapped().files, is_in_use)) {
      outcome = {{decision.change}, "a running command uses it, so it cannot be dropped either"};
    }
  }
  return outcomes;
}

std::vector<Outcome> Draft::decide(const std::vector<Decision>& decisions,
                                   const std::string& batch) {
  const std::vector<Change> waiting = changes_to_decide(decisions);
  std::vector<Outcome> outcomes = judge(decisions, waiting);
  git_changes_->prepare_landing(outcomes, waiting, false);
  if (!checkpoints_.has_several_owners()) return carry_out(std::move(outcomes), batch);
  return carry_out_by_author(std::move(outcomes), batch);
}

/// A decision is rewound with the change's author, whoever has had the latest turn.
std::vector<Outcome> Draft::carry_out_by_author(std::vector<Outcome> outcomes,
                                                const std::string& batch) {
  std::map<std::string, std::vector<Outcome*>> by_author;
  for (Outcome& outcome : outcomes) {
    by_author[checkpoints_.author_of(outcome.decision.change.files.back())].push_back(&outcome);
  }
  bool has_done_some = false;
  for (const auto& [author, own] : by_author) {
    std::vector<Outcome> part;
    for (const Outcome* outcome : own) {
      part.push_back(*outcome);
    }
    bool is_done = false;
    try {
      checkpoints_.on_behalf_of(author, entries(), [&] {
        part = carry_out(part, batch);
        is_done = has_done_some = true;
      });
    } catch (const std::exception& failure) {
      // An error would say that nothing has landed.
      if (!has_done_some) throw;
      for (Outcome& outcome : part) {
        if (!is_done) outcome = {{outcome.decision.change}, failure.what()};
      }
    }
    for (size_t index = 0; index < own.size(); ++index) {
      *own[index] = std::move(part[index]);
    }
  }
  return outcomes;
}

policy::LandingCandidate Draft::candidate_for(const Change& change) const {
  policy::LandingCandidate candidate{.is_protected = change.is_protected,
                                     .runs_by_itself = change.runs_on_users_machine(),
                                     .has_conflict = change.conflict.has_value()};
  for (const FileChange& file : change.files) {
    const Entry& entry = tracker_->entries().at(file.place);
    if (entry.role == Role::output && (tracker_->held().is_in_use(file.place) || is_omitted(file)))
      candidate.is_incomplete = true;
    if (reverser_->needs_answer(entry)) candidate.needs_answer = true;
    if (entry.since != Time())
      candidate.created = std::min(entry.since, candidate.created.value_or(entry.since));
  }
  return candidate;
}

std::vector<Outcome> Draft::land_unasked(const policy::LandingSituation& situation) {
  if (!policy::may_land_unasked({}, situation)) return {};
  const std::vector<Change> waiting = changes();
  std::vector<Outcome> outcomes;
  for (const Change& change : waiting) {
    if (change.kind != ChangeKind::git &&
        policy::may_land_unasked(candidate_for(change), situation))
      outcomes.push_back({{change, {Verdict::accept}}});
  }
  for (const Change& change : git_changes_->list()) {
    outcomes.push_back({{change, {Verdict::accept}}});
    if (policy::may_land_unasked(candidate_for(change), situation)) continue;
    outcomes.back().obstacle =
        change.conflict ? change.conflict->reason : "it needs the user's own approval";
  }
  git_changes_->prepare_landing(outcomes, waiting, true);
  return carry_out(std::move(outcomes), random_id());
}

std::vector<Outcome> Draft::carry_out(std::vector<Outcome> outcomes, const std::string& batch) {
  if (outcomes.empty()) return outcomes;
  tracker_->held().update();
  const UnitMaker maker(*backend_, blobs(), *tracker_);
  std::vector<Unit> units;
  units.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) {
    units.push_back(outcome.landed() ? maker.accepted(outcome.decision) : Unit{});
  }

  const auto conflicts = storage_.lander().land(units, batch);
  for (size_t index = 0; index < outcomes.size(); ++index) {
    if (const auto& conflict = conflicts[index]) outcomes[index].obstacle = conflict->reason;
  }
  keep_rejected(reverser_->parts(), outcomes, batch);
  if (std::ranges::none_of(outcomes, &Outcome::landed)) {
    settle_all(outcomes, units);
  } else {
    after_landing([&] { settle_all(outcomes, units); });
  }
  after_landing([&] {
    remember_buffers();
    sync();
    prune(outcomes);
  });
  return outcomes;
}

void Draft::settle_all(const std::vector<Outcome>& outcomes, const std::vector<Unit>& units) {
  std::vector<Place> restored;
  for (size_t index = 0; index < outcomes.size(); ++index) {
    settle(outcomes[index], units[index], restored);
  }
  // After a kill, a touched copy would otherwise pass for a new version of the rejected change.
  if (!restored.empty()) tracker_->save();
  // Without a touch the old time would come back too, and a build would keep the rejected code.
  touch_in_order(*backend_, restored);
}

void Draft::prune(const std::vector<Outcome>& outcomes) {
  if (!storage_.prune()) return;
  std::set<std::string> in_use = storage_.journal().blobs_in_use();
  in_use.merge(tracker_->blobs_in_use());
  // The model has yet to be told of them.
  for (const Outcome& outcome : outcomes) {
    for (const FileChange& file : outcome.decision.change.files) {
      in_use.insert({file.before.blob, file.after.blob});
    }
  }
  blobs().remove_all_but(in_use);
}

void Draft::land_for_user(const Place& place, const std::optional<std::string>& before,
                          std::string_view after) {
  const mode_t mode =
      before ? backend_->real(place.layer).stat(place.path).mode : sandbox::with_umask(0666);
  const Transition transition{place, before ? blobs().keep(*before, mode) : Version{},
                              blobs().keep(after, mode)};
  storage_.lander().land(
      {{.transitions = {transition}, .role = Role::protected_path, .is_required = true}}, "");
  after_landing([this] { sync(); });
}

void Draft::settle(const Outcome& outcome, const Unit& unit, std::vector<Place>& restored) {
  const Decision& decision = outcome.decision;
  for (const Transition& transition : unit.transitions) {
    if (outcome.landed()) tracker_->note_landed(transition.place);
  }
  if (decision.change.kind == ChangeKind::git) {
    settle_git_data(outcome);
  } else if (!decision.hunks.empty()) {
    settle_hunks(outcome);
  } else if (outcome.landed()) {
    settle_landed(decision.change, unit);
  } else if (decision.has(Verdict::reject)) {
    drop(decision.change);
    if (!decision.change.needs_review()) return;
    for (const FileChange& file : decision.change.files) {
      restored.push_back(file.place);
    }
  }
}

/// Each path goes by itself, since a git folder may hold the waiting data of a submodule.
void Draft::settle_git_data(const Outcome& outcome) {
  if (!outcome.landed() && !outcome.decision.has(Verdict::reject)) return;
  for (const FileChange& file : outcome.decision.change.files | std::views::reverse) {
    if (entries().contains(file.place)) tracker_->release(file.place);
  }
}

void Draft::settle_landed(const Change& change, const Unit& unit) {
  for (const Transition& landed : unit.transitions) {
    // The ignored content of a renamed folder has moved with it.
    const auto entry = entries().find(landed.place);
    if (change.is_folder_rename() && entry != entries().end() && entry->second.role == Role::output)
      tracker_->forget(landed.place);
  }
  for (const FileChange& file : change.files | std::views::reverse) {
    // Other changes still wait in this renamed folder.
    if (change.is_folder_rename() && file.before == file.after) continue;
    if (change.needs_review() && file.after.is_file() && buffers().has(file.place)) {
      // The disk lacks it until the user saves, and commands have to go on seeing it.
      tracker_->base_on_buffer(file.place, file.after);
    } else if (change.needs_review()) {
      tracker_->release(file.place);
    } else if (!holds_pinned(tracker_->entries(), file.place)) {
      tracker_->note_landed(file.place);
      tracker_->forget(file.place);
    } else {
      for (const Transition& landed : unit.transitions | std::views::reverse) {
        if (sandbox::is_within(landed.place.path, file.place.path)) tracker_->release(landed.place);
      }
    }
  }
}

void Draft::settle_hunks(const Outcome& outcome) {
  const Decision& decision = outcome.decision;
  const Version base = outcome.landed() ? apply_parts(blobs(), decision, {Verdict::accept})
                                        : decision.change.files.front().before;
  tracker_->propose_unless_written(
      decision.change.place, base,
      apply_parts(blobs(), decision, {Verdict::accept, Verdict::wait}));
  if (outcome.landed() && buffers().has(decision.change.place))
    tracker_->base_on_buffer(decision.change.place, base);
}

void Draft::drop(const Change& change) {
  for (const auto& [place, before, after] : change.files) {
    const auto entry = tracker_->entries().find(place);
    const bool is_based_on_buffer =
        entry != tracker_->entries().end() && entry->second.beneath_buffer;
    const bool is_folders_mode = change.needs_review() && before.is_folder() && after.is_folder();
    if (is_based_on_buffer || is_folders_mode) {
      tracker_->propose(place, before, before);
    } else {
      tracker_->forget(place);
    }
  }
  // A folder that was only made for this change goes with it.
  const std::set<Place> folders = folders_above(change);
  for (const Place& folder : folders | std::views::reverse) {
    const auto entry = tracker_->entries().find(folder);
    if (entry != tracker_->entries().end() && !entry->second.base.exists() &&
        below(tracker_->entries(), folder).empty()) {
      tracker_->release(folder);
    }
  }
}

}  // namespace galley::changes
