#include "cli/terminal/review/hunk_review.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "base/text.hpp"
#include "cli/terminal/diff_view.hpp"
#include "cli/terminal/review/answer_sheet.hpp"
#include "cli/terminal/review/hunk_questions.hpp"
#include "cli/terminal/review/reading_aids.hpp"
#include "cli/terminal/review/review_checks.hpp"
#include "review/outcome_text.hpp"

namespace galley::cli {
namespace {

using changes::Change;
using changes::Decision;
using changes::Verdict;

/// A save of the user's rebases the change, at once if an editor has the session open.
void follow_saves(review::Review& review, std::vector<Decision>& decisions) {
  std::map<changes::Place, Change> current;
  for (const Change& change : review.changes()) {
    if (change.needs_review()) current.emplace(change.place, change);
  }
  for (Decision& decision : decisions) {
    const auto newer = current.find(decision.change.place);
    if (newer == current.end() || newer->second.revision == decision.change.revision) continue;
    if (auto moved = changes::carry_over(review.blobs(), decision, newer->second)) {
      decision = *std::move(moved);
    } else if (decision.is_put_off()) {
      decision = {newer->second};
    }
  }
}

void show_summary(Terminal& terminal, const review::Review& review,
                  const std::vector<changes::Outcome>& outcomes) {
  terminal.paragraph();
  terminal.line(review::summary_of(outcomes, review.paths()), Style::bold);
  const auto later = std::ranges::count_if(outcomes, [](const changes::Outcome& outcome) {
    return !outcome.obstacle && outcome.decision.has(Verdict::wait) &&
           !is_git_change(outcome.decision.change);
  });
  if (later == 0) return;
  terminal.line(fmt::format("Left in the draft for later: changes to {}.",
                            count_of(static_cast<size_t>(later), "file")));
}

/// Where the draft has refused a decision, the screen is the only place left for the user's text.
void show_lost_edits(Terminal& terminal, const AnswerSheet& sheet,
                     const std::vector<changes::Outcome>& outcomes) {
  for (const changes::Outcome& outcome : outcomes) {
    if (!outcome.obstacle || !outcome.decision.hunks.empty()) continue;
    for (const FileAnswers& file : sheet.files()) {
      if (file.change().place != outcome.decision.change.place) continue;
      for (size_t index = 0; index < file.items().size(); ++index) {
        if (!file.items()[index].part.edit) continue;
        terminal.line(visible_line(fmt::format("This edit of yours is in neither {} nor the draft:",
                                               file.change().place.path)),
                      Style::yellow);
        show_hunk(terminal, file.shown_hunk(index));
      }
    }
  }
}

void show_opening(Terminal& terminal, const std::vector<Change>& waiting) {
  const auto files =
      static_cast<size_t>(std::ranges::count_if(waiting, std::not_fn(is_git_change)));
  std::string subject = count_of(files, "file");
  if (files < waiting.size()) subject = files == 0 ? "git's data" : subject + " and git's data";
  terminal.paragraph();
  terminal.line(
      fmt::format("Review: {} changed in the draft, and not yet in your folder.", subject),
      Style::bold);
  terminal.line(hunk_key_help, Style::dim);
  terminal.set_input_aside();
}

/// Takes the git changes that have no answer yet out of `decisions`, and returns their places.
std::set<changes::Place> take_unanswered_git(std::vector<Decision>& decisions) {
  std::set<changes::Place> places;
  std::erase_if(decisions, [&](const Decision& decision) {
    return is_git_change(decision.change) && decision.is_put_off() &&
           places.insert(decision.change.place).second;
  });
  return places;
}

std::vector<changes::Outcome> ask_and_decide(Terminal& terminal, review::Review& review,
                                             const std::vector<Change>& waiting,
                                             const std::stop_token& stop, bool must_pass_checks) {
  ReadingAids aids(terminal, review, waiting);
  AnswerSheet sheet = aids.make_sheet();
  const auto answers = [&] {
    std::vector<Decision> decisions = sheet.decisions();
    follow_saves(review, decisions);
    return decisions;
  };
  ReviewChecks checks(terminal, review, answers, must_pass_checks, stop);
  bool has_stayed = true;
  auto choice = ReviewChecks::Choice::go_back;
  while (choice == ReviewChecks::Choice::go_back) {
    has_stayed = ask_about_hunks(terminal, review, sheet, checks, aids, stop);
    if (!stop.stop_requested()) choice = checks.ask_before_landing();
    if (stop.stop_requested()) return {};
    if (choice != ReviewChecks::Choice::go_back) break;
    if (!sheet.go_back()) aids.go_back();
  }
  std::vector<Decision> decisions = sheet.decisions();
  if (choice == ReviewChecks::Choice::keep_in_draft) {
    put_off_accepted(decisions);
    has_stayed = false;
  }
  const auto repositories = has_stayed && !sheet.is_finished() ? take_unanswered_git(decisions)
                                                               : std::set<changes::Place>();
  follow_saves(review, decisions);
  std::vector<changes::Outcome> outcomes = review.decide(decisions);
  show_summary(terminal, review, outcomes);
  show_lost_edits(terminal, sheet, outcomes);
  if (repositories.empty()) return outcomes;

  std::vector<Change> git_changes = review.changes();
  std::erase_if(git_changes,
                [&](const Change& change) { return !repositories.contains(change.place); });
  std::ranges::move(ask_and_decide(terminal, review, git_changes, stop, must_pass_checks),
                    std::back_inserter(outcomes));
  return outcomes;
}

}  // namespace

std::vector<changes::Outcome> review_hunk_by_hunk(Terminal& terminal, review::Review& review,
                                                  std::vector<Change> waiting,
                                                  const std::stop_token& stop,
                                                  bool must_pass_checks) {
  std::erase_if(waiting, [](const Change& change) { return !change.needs_review(); });
  show_opening(terminal, waiting);
  show_latest_checks(terminal, review);
  return ask_and_decide(terminal, review, waiting, stop, must_pass_checks);
}

}  // namespace galley::cli
