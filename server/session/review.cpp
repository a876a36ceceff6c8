#include "session/review.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "session/wording.hpp"

namespace galley::session {
namespace {

using changes::Answer;
using changes::Outcome;
using changes::Verdict;

constexpr size_t hunk_limit = 1500;
constexpr size_t memo_lines_limit = 300;
constexpr size_t report_limit = size_t{12} * 1024;

std::string note_of(const Answer& answer) {
  return answer.note.empty() ? "" : fmt::format("The user's note: {}\n", answer.note);
}

std::string report_hunks(const Review& review, const changes::Decision& decision,
                         const std::string& title) {
  const auto accepted = std::ranges::count(decision.hunks, Verdict::accept, &Answer::verdict);
  std::string text = fmt::format("- {}: {} of {} accepted.\n", title, accepted,
                                 count_of(decision.hunks.size(), "hunk"));
  const std::vector<changes::Hunk> hunks = changes::hunks_of(review.blobs(), decision.change);
  for (size_t index = 0; index < hunks.size(); ++index) {
    if (decision.hunks[index].verdict != Verdict::reject) continue;
    text += fmt::format("This hunk was rejected:\n{}\n{}",
                        shorten(trim(format_hunk(hunks[index])), hunk_limit),
                        note_of(decision.hunks[index]));
  }
  if (decision.whole.verdict == Verdict::reject)
    text += "Its change of mode was rejected.\n" + note_of(decision.whole);
  return text;
}

std::string report(const Review& review, const Outcome& outcome) {
  const changes::Decision& decision = outcome.decision;
  const std::string title = title_of(decision.change, review.jail());
  std::string text;
  if (outcome.obstacle) {
    text =
        fmt::format("- {}: did not land. The user was told: \"{}\".\n", title, *outcome.obstacle);
    if (!decision.has(Verdict::reject)) return text;
  }
  const bool is_mixed = decision.has(Verdict::reject) || decision.has(Verdict::wait);
  if (!decision.hunks.empty() && is_mixed) return text + report_hunks(review, decision, title);
  if (decision.has(Verdict::accept)) return fmt::format("- {}: accepted.\n", title);
  if (!decision.has(Verdict::reject)) return "";
  const char* cause =
      decision.change.conflict ? ", since it conflicted with the user's own edit" : "";
  return fmt::format("- {}: rejected{}.\n{}", title, cause, note_of(decision.whole));
}

/// The notes on what was not rejected.
std::string report_comments(const Review& review, const changes::Decision& decision) {
  const auto is_comment = [](const Answer& answer) {
    return !answer.note.empty() && answer.verdict != Verdict::reject;
  };
  const std::string name = review.jail().display(decision.change.place);
  std::string text;
  if (is_comment(decision.whole))
    text += fmt::format("- On {}:\n{}", name, note_of(decision.whole));
  if (std::ranges::none_of(decision.hunks, is_comment)) return text;
  const std::vector<changes::Hunk> hunks = changes::hunks_of(review.blobs(), decision.change);
  for (size_t index = 0; index < hunks.size(); ++index) {
    if (!is_comment(decision.hunks[index])) continue;
    text += fmt::format("- On this hunk of {}:\n{}\n{}", name,
                        shorten(trim(format_hunk(hunks[index])), hunk_limit),
                        note_of(decision.hunks[index]));
  }
  return text;
}

size_t count_notes(const changes::Decision& decision) {
  const auto is_noted = [](const Answer& answer) { return !answer.note.empty(); };
  return static_cast<size_t>(std::ranges::count_if(decision.hunks, is_noted)) +
         (is_noted(decision.whole) ? 1 : 0);
}

/// Shorter than the report, and with the user's words first, since it may be cut.
std::string rejection_memo(const Review& review, const changes::Decision& decision) {
  std::string notes = note_of(decision.whole);
  std::string lines;
  const std::vector<changes::Hunk> hunks = changes::hunks_of(review.blobs(), decision.change);
  for (size_t index = 0; index < hunks.size(); ++index) {
    const Answer answer = decision.hunks.empty() ? Answer{Verdict::reject} : decision.hunks[index];
    if (answer.verdict != Verdict::reject) continue;
    notes += note_of(answer);
    for (const auto& [origin, text] : hunks[index].lines) {
      if (origin != ' ') lines += origin + text;
    }
  }
  return fmt::format("The user rejected this, so do not redo it: {}{}.\n{}{}",
                     title_of(decision.change, review.jail()),
                     hunks.empty() ? "" : ", in these lines", notes,
                     shorten(lines, memo_lines_limit));
}

}  // namespace

Review::Review(changes::Draft& draft, const sandbox::Jail& jail,
               conversation::Conversation& conversation)
    : draft_(draft), jail_(jail), conversation_(conversation), batch_(random_id()) {}

std::vector<changes::Change> Review::changes() const {
  const std::lock_guard lock(draft_.mutex());
  return draft_.changes();
}

std::vector<Outcome> Review::decide(const std::vector<changes::Decision>& decisions) {
  const std::lock_guard lock(draft_.mutex());
  std::vector<Outcome> outcomes = draft_.decide(decisions, batch_);
  outcomes_.insert(outcomes_.end(), outcomes.begin(), outcomes.end());
  for (const Outcome& outcome : outcomes) {
    tell_model(outcome);
  }
  if (std::string summary = summary_of(outcomes, jail_); !summary.empty())
    conversation_.add(conversation::Noticed{std::move(summary)});
  return outcomes;
}

void Review::tell_model(const Outcome& outcome) {
  const std::string text = report(*this, outcome) + report_comments(*this, outcome.decision);
  if (text.empty()) return;
  conversation_.tell_once(
      "The user reviewed your changes. What was accepted is in their files, and what was "
      "rejected is gone from yours: do not redo it unless a note asks.");
  size_t told = 0;
  for (const std::string& aside : conversation_.history().asides) {
    told += aside.size();
  }
  const size_t notes = count_notes(outcome.decision);
  if (told >= report_limit && notes == 0) {
    conversation_.tell_once("- Further decisions are left out. Look at the files.");
    return;
  }
  conversation_.add(conversation::Aside{std::string(trim(text)), notes});
  if (outcome.decision.has(Verdict::reject) && outcome.decision.change.needs_review())
    conversation_.add(conversation::Memo{.text = rejection_memo(*this, outcome.decision)});
}

bool has_notes(const Review& review) {
  return std::ranges::any_of(
      review.outcomes(), [](const Outcome& outcome) { return count_notes(outcome.decision) > 0; });
}

std::string report_undo(conversation::Conversation& conversation, const changes::Undone& undone,
                        const sandbox::Jail& jail) {
  std::string summary = summary_of(undone, jail);
  if (!undone.found_landing) return summary;
  conversation.tell("The user ran undo, and was told: " + summary);
  conversation.add(conversation::Memo{.text = "The user ran undo. " + summary});
  conversation.add(conversation::Noticed{summary});
  return summary;
}

}  // namespace galley::session
