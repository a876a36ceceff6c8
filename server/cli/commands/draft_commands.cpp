#include <algorithm>
#include <filesystem>
#include <iostream>
#include <utility>

#include "base/text.hpp"
#include "changes/patch.hpp"
#include "checks/checks.hpp"
#include "cli/commands/check_command.hpp"
#include "cli/commands/command_review.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/diff_view.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/review/hunk_review.hpp"
#include "cli/terminal/terminal.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/change_text.hpp"
#include "review/outcome_text.hpp"
#include "review/selection.hpp"
#include "session/session.hpp"
#include "session/stored/stored_review.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

using changes::Change;
using changes::Verdict;
using review::Review;
using review::Selection;

std::vector<std::string> paths_in(const DraftOptions& options) {
  if (options.paths.empty()) return {};
  return review::absolute_paths(options.paths, std::filesystem::current_path());
}

/// Finds the session for a command that writes the user's files, which `permissions.review_only`
/// forbids.
session::SessionRecord find_for_landing(const DraftOptions& options) {
  session::SessionRecord record = find_record(options.session_id);
  const std::string reason = workspace::read_only_reason(workspace::load_config({record.folder}));
  if (!reason.empty()) throw Error("{}", reason);
  return record;
}

std::unique_ptr<Review> open_for_landing(const DraftOptions& options) {
  return session::open_review(find_for_landing(options));
}

/// A later session takes an earlier one's place as the folder's latest, which is easy to miss.
std::string other_session(const DraftOptions& options, decltype(session::other_with_changes) find) {
  if (!options.session_id.empty()) return "";
  store::Database database = store::open();
  const auto other = find(database, find_record(""));
  return other ? fmt::format(" For an earlier session that has one, add --session {}.", other->id)
               : "";
}

std::string nothing_waits(const DraftOptions& options) {
  return "No change waits." + other_session(options, session::other_with_changes);
}

void remark(std::string_view text) {
  std::cerr << visible_line(text) << '\n';
}

/// `git apply` reads paths from the top of the repository, wherever it is run.
std::string patch_base(const std::string& layer) {
  const auto repository = sandbox::repository_around(layer);
  return repository ? repository->worktree : layer;
}

void print_patch(const Review& review, const std::vector<Change>& selected) {
  const std::vector<sandbox::Layer>& layers = review.paths().layers();
  std::string last_base = patch_base(layers.front().path);
  for (const Change& change : selected) {
    if (!change.needs_review() || change.conflict || change.kind == changes::ChangeKind::git) {
      remark("Not in the patch: " + review::label_of(change, review.paths()));
      continue;
    }
    if (!change.needs.empty()) remark(review::label_of(change, review.paths()));
    const std::string& layer = layers.at(change.place.layer).path;
    const std::string base = patch_base(layer);
    if (std::exchange(last_base, base) != base)
      write_raw(fmt::format("# In {}\n", visible_line(base)));
    write_raw(format_patch(review.blobs(), change, std::string(sandbox::relative_to(layer, base))));
  }
  if (std::ferror(stdout) != 0 && errno != EPIPE) throw_errno("cannot write the patch");
}

int status_after(const std::vector<changes::Outcome>& outcomes) {
  const auto is_stuck = [](const changes::Outcome& outcome) {
    return outcome.obstacle.has_value();
  };
  return std::ranges::any_of(outcomes, is_stuck) ? 1 : 0;
}

int decide_and_report(Review& review, const std::vector<changes::Decision>& decisions,
                      const DraftOptions& options) {
  const std::vector<changes::Outcome> outcomes = review.decide(decisions);
  const std::string summary = review::summary_of(outcomes, review.paths());
  Terminal terminal;
  terminal.line(summary.empty() ? nothing_waits(options) : summary);
  const auto is_kept = [](const changes::Outcome& outcome) { return outcome.rejection != 0; };
  if (terminal.is_screen() && std::ranges::any_of(outcomes, is_kept))
    terminal.line("galley restore brings that back.", Style::dim);
  const auto is_stuck_git = [](const changes::Outcome& outcome) {
    const Change& change = outcome.decision.change;
    return outcome.obstacle && change.conflict && change.kind == changes::ChangeKind::git;
  };
  if (std::ranges::any_of(outcomes, is_stuck_git))
    terminal.line(
        "To land the files uncommitted, run galley discard .git first. galley land -p can also "
        "have the agent redo the commits.",
        Style::dim);
  return status_after(outcomes);
}

int land_choice(Review& review, const review::LandingChoice& choice, const DraftOptions& options) {
  const bool is_all_left_out = choice.decisions.empty() && !choice.left_out.empty();
  const int status = is_all_left_out ? 0 : decide_and_report(review, choice.decisions, options);
  Terminal terminal;
  for (const std::string& line : review::describe_left_out(review, choice)) {
    terminal.line(line, Style::dim);
  }
  return status;
}

int land_if_checks_pass(DraftOptions options) {
  // Another session may become the folder's latest while the checks run.
  options.session_id = find_for_landing(options).id;
  const Interrupts interrupts;
  const CheckedChoice checked = check_choice(options, interrupts.token());
  const bool is_stopped = interrupts.token().stop_requested();
  if (is_stopped || !checked.has_passed) {
    Terminal().line("Nothing landed.");
    return is_stopped ? interrupted_status : 1;
  }
  const CommandReview review(open_for_landing(options));
  checks::require_passed(*review, checked.choice.decisions);
  return land_choice(*review, checked.choice, options);
}

}  // namespace

int print_diff(const DraftOptions& options) {
  const CommandReview review(session::open_review(find_record(options.session_id)));
  const std::vector<Change> listed = Selection(*review, paths_in(options)).listed();
  Terminal terminal;
  if (listed.empty()) remark(nothing_waits(options));
  if (options.shows_stat) {
    if (!listed.empty()) show_stat(terminal, *review, listed);
    return 0;
  }
  if (!terminal.is_screen()) {
    print_patch(*review, listed);
    return 0;
  }
  show_changes(terminal, *review, listed);
  return 0;
}

int land_changes(const DraftOptions& options) {
  if (options.requires_checks && !options.interactive) return land_if_checks_pass(options);
  const CommandReview review(open_for_landing(options));
  if (options.requires_checks) checks::require_configured(checks::environment_of(*review));
  const Selection selection(*review, paths_in(options));
  const Interrupts interrupts;
  Terminal terminal;
  if (options.interactive && std::ranges::any_of(review->changes(), &Change::needs_review)) {
    if (!terminal.is_interactive()) throw Error("--patch needs a terminal");
    const auto outcomes = review_hunk_by_hunk(terminal, *review, selection.changes(),
                                              interrupts.token(), options.requires_checks);
    return interrupts.token().stop_requested() ? interrupted_status : status_after(outcomes);
  }
  if (const auto live = review->live_status(); live && live->lists_unfinished_work)
    throw Error("{}", review::unfinished_work_refusal);
  const review::LandingChoice choice = selection.choose_for_landing(options.with_ignored);
  if (options.requires_checks && !choice.decisions.empty())
    checks::require_passed(*review, choice.decisions);
  return land_choice(*review, choice, options);
}

int discard_changes(const DraftOptions& options) {
  const CommandReview review(session::open_review(find_record(options.session_id)));
  const Selection selection(*review, paths_in(options));
  const Interrupts interrupts;
  std::vector<changes::Decision> decisions;
  for (const Change& change : selection.changes()) {
    decisions.push_back({change, {Verdict::reject}});
  }
  return decide_and_report(*review, decisions, options);
}

int undo_landing(const DraftOptions& options) {
  const CommandReview review(open_for_landing(options));
  const Interrupts interrupts;
  const changes::Undone undone = review->undo(options.skip_conflicts);
  Terminal terminal;
  terminal.line(review::summary_of(undone, review->paths()) +
                (undone.found_landing ? "" : other_session(options, session::other_with_landing)));
  const bool is_stuck = !undone.conflicts.empty() && !options.skip_conflicts;
  if (is_stuck)
    terminal.line("galley undo tries those again, and galley undo --skip passes them over.",
                  Style::dim);
  if (terminal.is_screen() && !undone.files.empty())
    terminal.line("galley redo lands it again.", Style::dim);
  return is_stuck || !undone.found_landing || !undone.failure.empty() ? 1 : 0;
}

int redo_reversal(const DraftOptions& options) {
  const CommandReview review(open_for_landing(options));
  const Interrupts interrupts;
  const changes::Redone redone = review->redo(options.skip_conflicts);
  Terminal terminal;
  terminal.line(review::summary_of(redone, review->paths()) +
                (redone.found_landing ? "" : other_session(options, session::other_with_redo)));
  const bool is_stuck = !redone.conflicts.empty() && !options.skip_conflicts;
  if (is_stuck)
    terminal.line("galley redo tries those again, and galley redo --skip passes them over.",
                  Style::dim);
  return is_stuck || !redone.found_landing || !redone.failure.empty() ? 1 : 0;
}

int restore_changes(const DraftOptions& options) {
  const CommandReview review(session::open_review(find_record(options.session_id)));
  const Interrupts interrupts;
  const changes::Restored restored = review->restore(paths_in(options));
  const bool has_found = !restored.files.empty() || !restored.conflicts.empty();
  Terminal().line(review::summary_of(restored, review->paths()) +
                  (has_found ? "" : other_session(options, session::other_with_rejection)));
  return has_found && restored.conflicts.empty() ? 0 : 1;
}

}  // namespace galley::cli
