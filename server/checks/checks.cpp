#include "checks/checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "checks/run_text.hpp"
#include "checks/suggestions.hpp"
#include "checks/throwaway_draft.hpp"
#include "process/program.hpp"
#include "review/selection.hpp"

namespace galley::checks {
namespace {

using changes::Decision;
using changes::Verdict;

constexpr size_t subject_name_limit = 5;

bool accepts_all_of(const Decision& decision) {
  return !decision.has(Verdict::wait) && !decision.has(Verdict::reject) && !decision.has_edits();
}

/// Rejections and notes write nothing, so only what is accepted counts.
Decisions accepted_among(Decisions decisions) {
  std::erase_if(decisions, [](const Decision& each) { return !each.has(Verdict::accept); });
  return decisions;
}

/// Two ways of choosing the same lines give the same digest.
std::string digest_of_selection(const review::Review& review, const Decisions& decisions) {
  std::set<std::string> parts;
  for (const Decision& decision : accepted_among(decisions)) {
    const std::string chosen =
        accepts_all_of(decision)
            ? ""
            : to_string(changes::apply_parts(review.blobs(), decision, {Verdict::accept}));
    parts.insert(decision.change.revision + " " + chosen);
  }
  return changes::hash_of(fmt::to_string(fmt::join(parts, "\n")));
}

std::string digest_of_landing(const std::vector<changes::FileChange>& files) {
  std::set<std::string> parts;
  for (const auto& [place, before, after] : files) {
    parts.insert(
        fmt::format("{} {} {}:{}", to_string(after), place.layer, place.path.size(), place.path));
  }
  return changes::hash_of(fmt::to_string(fmt::join(parts, "\n")));
}

std::string shown_name_of(const changes::Change& change, const sandbox::PathNames& paths) {
  return visible_line(to_utf8(paths.display(change.shown_place())));
}

std::string short_list_of(std::vector<std::string> names) {
  if (names.size() > subject_name_limit) {
    const size_t unlisted = names.size() - subject_name_limit;
    names.resize(subject_name_limit);
    names.push_back(fmt::format("{} more", unlisted));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string subject_of(const Decisions& decisions, const sandbox::PathNames& paths) {
  if (decisions.empty()) return "your files alone";
  std::vector<std::string> names;
  for (const Decision& decision : decisions) {
    const std::string name = shown_name_of(decision.change, paths);
    names.push_back(accepts_all_of(decision) ? name : "part of " + name);
  }
  return short_list_of(std::move(names));
}

/// A review also lists the changes that land only by name, so the subject must not claim them.
std::string subject_of_whole_draft(const review::LandingChoice& whole,
                                   const sandbox::PathNames& paths) {
  std::vector<std::string> names;
  for (const changes::Change& change : whole.left_out) {
    if (change.needs_review()) names.push_back(shown_name_of(change, paths));
  }
  return names.empty() ? "all changes" : "all changes except " + short_list_of(std::move(names));
}

changes::Preview preview_without_obstacles(review::Review& review, const Decisions& accepted) {
  changes::Preview preview = review.preview(accepted);
  for (const changes::Outcome& outcome : preview.outcomes) {
    if (!outcome.obstacle) continue;
    throw Error("{} cannot land, so it cannot be checked: {}.",
                review.paths().display(outcome.decision.change.shown_place()), *outcome.obstacle);
  }
  return preview;
}

bool is_result_of(const Result& result, const config::Check& check) {
  return result.name == check.name && result.command == check.command &&
         result.folder == check.folder;
}

std::vector<std::string> waiting_revisions(review::Review& review) {
  std::vector<std::string> revisions;
  for (const changes::Change& change : review.changes()) {
    revisions.push_back(change.revision);
  }
  std::ranges::sort(revisions);
  return revisions;
}

bool covers_changes(const Run& run, review::Review& review, const Decisions* decisions) {
  const std::vector<std::string> waiting = waiting_revisions(review);
  const auto waits = [&](const std::string& revision) {
    return std::ranges::binary_search(waiting, revision);
  };
  if (!std::ranges::all_of(run.revisions, waits)) return false;
  if (decisions != nullptr) return run.selection == digest_of_selection(review, *decisions);
  return !run.is_of_whole_draft ||
         run.selection == digest_of_selection(review, whole_draft(review));
}

bool still_holds(const Run& run, review::Review& review, const Decisions* decisions) {
  // Editors ask after each of the agent's edits, which the first test settles without a walk. The
  // digest of the user's files syncs the draft, so that test is then made again.
  return covers_changes(run, review, decisions) &&
         run.user_files == review.digest_of_user_files() &&
         covers_changes(run, review, decisions) &&
         std::ranges::includes(run.outputs, review.digests_of_output(run.revisions));
}

}  // namespace

Checker::Checker(review::Review& review, const Decisions& decisions)
    : environment_(environment_of(review)), paths_(review.paths()) {
  require_configured(environment_);
  lock_ = lock_checks(environment_.draft_folder);
  const Decisions accepted = accepted_among(decisions);
  run_.user_files = review.digest_of_user_files();
  run_.outputs = review.digests_of_output(waiting_revisions(review));
  run_.environment = environment_.digest();
  changes::Preview preview = preview_without_obstacles(review, accepted);
  files_ = std::move(preview.files);
  content_ = std::make_unique<KeptContent>(files_, review.blobs());
  for (const changes::Outcome& outcome : preview.outcomes) {
    if (outcome.landed()) run_.revisions.push_back(outcome.decision.change.revision);
  }
  run_.landing = digest_of_landing(files_);
  run_.selection = digest_of_selection(review, accepted);
  const review::LandingChoice whole = review::Selection(review, {}).choose_for_landing(false);
  run_.is_of_whole_draft = run_.selection == digest_of_selection(review, whole.decisions);
  const bool is_all = run_.is_of_whole_draft && !accepted.empty();
  run_.subject = is_all ? subject_of_whole_draft(whole, paths_) : subject_of(accepted, paths_);
  for (const config::Check& check : environment_.config.checks) {
    run_.results.push_back({check.name, check.command, check.folder});
  }
  store_run(environment_.draft_folder, run_);
}

Run Checker::run(const std::stop_token& stop, const Listener& listener) {
  try {
    run_with_changes(stop, listener);
    if (run_.has(State::failed) && !files_.empty() && !stop.stop_requested())
      run_without_changes(stop, listener);
  } catch (const process::Stopped&) {  // NOLINT(bugprone-empty-catch): the states say so.
  }
  for (size_t index = 0; index < run_.results.size(); ++index) {
    if (run_.results[index].state != State::waiting) continue;
    run_.results[index].state = State::cancelled;
    report(index, listener);
  }
  return run_;
}

void Checker::run_with_changes(const std::stop_token& stop, const Listener& listener) {
  ThrowawayDraft draft(environment_, stop);
  draft.prepare(files_, paths_, content_->blobs(), stop);
  for (size_t index = 0; index < run_.results.size() && !stop.stop_requested(); ++index) {
    run_.results[index].state = State::running;
    report(index, listener);
    run_.results[index] = draft.run(environment_.config.checks[index], stop);
    report(index, listener);
  }
}

/// The checks before a failed one run again too, since it may need what they build.
void Checker::run_without_changes(const std::stop_token& stop, const Listener& listener) {
  ThrowawayDraft draft(environment_, stop);
  draft.prepare({}, paths_, content_->blobs(), stop);
  auto left = std::ranges::count(run_.results, State::failed, &Result::state);
  for (size_t index = 0; left > 0; ++index) {
    const State state = draft.run(environment_.config.checks[index], stop).state;
    if (state == State::cancelled) return;
    if (run_.results[index].state != State::failed) continue;
    run_.results[index].baseline = state == State::passed ? Baseline::passes : Baseline::fails;
    report(index, listener);
    --left;
  }
}

void Checker::report(size_t index, const Listener& listener) {
  store_run(environment_.draft_folder, run_);
  if (listener) listener(run_, index);
}

void require_configured(const Environment& environment) {
  if (environment.config.checks.empty()) throw Error("{}", no_checks_advice(environment));
}

Decisions whole_draft(review::Review& review) {
  return review::Selection(review, {}).choose_for_landing(false).decisions;
}

std::optional<Run> current_run(review::Review& review, const Decisions* decisions) {
  std::optional<Run> run = load_run(draft_folder_of(review));
  if (!run) return run;
  const Environment environment = environment_of(review);
  const bool holds =
      still_holds(*run, review, decisions) && run->environment == environment.digest();
  std::vector<Result> results;
  for (const config::Check& check : environment.config.checks) {
    const auto found = std::ranges::find_if(
        run->results, [&](const Result& result) { return is_result_of(result, check); });
    const bool has_run = found != run->results.end();
    Result& result =
        results.emplace_back(has_run ? *found : Result{check.name, check.command, check.folder});
    if (!has_run || (result.has_verdict() && !holds)) result.state = State::out_of_date;
  }
  if (results.empty()) return std::nullopt;
  run->results = std::move(results);
  return run;
}

std::optional<Run> current_run_on_whole_draft(review::Review& review) {
  std::optional<Run> run = current_run(review);
  if (!run || run->selection == digest_of_selection(review, whole_draft(review))) return run;
  for (Result& result : run->results) {
    if (result.has_verdict()) result.state = State::out_of_date;
  }
  return run;
}

void require_still_current(review::Review& review, const Decisions& decisions) {
  if (current_run(review, &decisions).value_or(Run()).has(State::out_of_date))
    throw Error(
        "That is out of date already: the draft, a check or one of your files has changed.");
}

void require_passed(review::Review& review, const Decisions& decisions) {
  const std::optional<Run> run = current_run(review, &decisions);
  if (!run) throw Error("Nothing landed, since the checks have not run.");
  if (!run->has_passed() && !run->has(State::out_of_date))
    throw Error("Nothing landed, since the checks have not passed: {}.", tally_of(*run));
  if (!run->has_passed() ||
      run->landing !=
          digest_of_landing(preview_without_obstacles(review, accepted_among(decisions)).files))
    throw Error(
        "Nothing landed, since the checks are out of date: the selection, the draft, a check or "
        "one of your files has changed.");
}

void send_failures(review::Review& review, const Run& run) {
  if (!run.has(State::failed)) throw Error("No check has failed on the changes as they are now.");
  review.add_note(note_for_agent(run));
}

}  // namespace galley::checks
