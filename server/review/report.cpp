#include "review/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "review/change_text.hpp"
#include "secrets/files.hpp"

namespace galley::review {
namespace {

using changes::Answer;
using changes::Outcome;
using changes::Verdict;
using Hunks = std::vector<changes::Hunk>;

constexpr size_t hunk_limit = 1500;
constexpr size_t pinned_lines_limit = 300;
constexpr size_t report_limit = size_t{12} * 1024;

std::string note_of(const Answer& answer) {
  return answer.note.empty() ? "" : fmt::format("The user's note: {}\n", answer.note);
}

std::string report_hunks(const changes::Decision& decision, const Hunks& hunks,
                         const std::string& title) {
  const auto accepted = std::ranges::count(decision.hunks, Verdict::accept, &Answer::verdict);
  std::string text = fmt::format("- {}: {} of {} accepted.\n", title, accepted,
                                 count_of(decision.hunks.size(), "hunk"));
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

std::string report(const Outcome& outcome, const Hunks& hunks, const std::string& title) {
  const changes::Decision& decision = outcome.decision;
  std::string text;
  if (outcome.obstacle) {
    text =
        fmt::format("- {}: did not land. The user was told: \"{}\".\n", title, *outcome.obstacle);
    if (!decision.has(Verdict::reject)) return text;
  }
  const bool is_mixed = decision.has(Verdict::reject) || decision.has(Verdict::wait);
  if (!decision.hunks.empty() && is_mixed) return text + report_hunks(decision, hunks, title);
  if (decision.has(Verdict::accept)) return fmt::format("- {}: accepted.\n", title);
  if (!decision.has(Verdict::reject)) return "";
  const char* cause =
      decision.change.conflict ? ", since it conflicted with the user's own edit" : "";
  return fmt::format("- {}: rejected{}.\n{}", title, cause, note_of(decision.whole));
}

/// The notes on what was not rejected.
std::string report_comments(const changes::Decision& decision, const Hunks& hunks,
                            const std::string& name) {
  const auto is_comment = [](const Answer& answer) {
    return !answer.note.empty() && answer.verdict != Verdict::reject;
  };
  std::string text;
  if (is_comment(decision.whole))
    text += fmt::format("- On {}:\n{}", name, note_of(decision.whole));
  for (size_t index = 0; index < decision.hunks.size(); ++index) {
    if (!is_comment(decision.hunks[index])) continue;
    text += fmt::format("- On this hunk of {}:\n{}\n{}", name,
                        shorten(trim(format_hunk(hunks[index])), hunk_limit),
                        note_of(decision.hunks[index]));
  }
  return text;
}

/// Shorter than the report, and with the user's words first, since it may be cut.
std::string rejection_note(const changes::Decision& decision, const Hunks& hunks,
                           const std::string& title) {
  std::string notes = note_of(decision.whole);
  std::string lines;
  for (size_t index = 0; index < hunks.size(); ++index) {
    const Answer answer = decision.hunks.empty() ? Answer{Verdict::reject} : decision.hunks[index];
    if (answer.verdict != Verdict::reject) continue;
    notes += note_of(answer);
    for (const auto& [origin, text] : hunks[index].lines) {
      if (origin != ' ') lines += origin + text;
    }
  }
  return fmt::format("The user rejected this, so do not redo it: {}{}.\n{}{}", title,
                     hunks.empty() ? "" : ", in these lines", notes,
                     shorten(lines, pinned_lines_limit));
}

/// The lines are masked before a report cuts them short, which could leave half of a secret.
Hunks masked_hunks(const changes::Change& change, const changes::Blobs& blobs,
                   secrets::KnownSecrets& known) {
  Hunks hunks = hunks_of(blobs, change);
  if (hunks.empty()) return hunks;
  // A version that has been rejected is in no file any more.
  const auto& [place, before, after] = change.files.front();
  if (secrets::holds_secrets(place.path)) {
    known.add(secrets::secrets_in_file(place.path, blobs.read(before)));
    known.add(secrets::secrets_in_file(place.path, blobs.read(after)));
  }
  const auto masker = known.masker();
  for (changes::Hunk& hunk : hunks) {
    for (changes::HunkLine& line : hunk.lines) {
      line.text = masker->mask(line.text);
    }
  }
  return hunks;
}

size_t pending_size(const conversation::History& history) {
  size_t size = 0;
  for (const std::string& note : history.pending_notes) {
    size += note.size();
  }
  return size;
}

}  // namespace

size_t count_notes(const changes::Decision& decision) {
  const auto is_noted = [](const Answer& answer) { return !answer.note.empty(); };
  return static_cast<size_t>(std::ranges::count_if(decision.hunks, is_noted)) +
         (is_noted(decision.whole) ? 1 : 0);
}

void report_to_model(conversation::Conversation& conversation, const Outcome& outcome,
                     const changes::Blobs& blobs, const sandbox::PathNames& paths) {
  const changes::Decision& decision = outcome.decision;
  const bool is_rejected = decision.has(Verdict::reject) && decision.change.needs_review();
  // Diffing is the slow part of accepting thousands of files, which needs no hunks.
  const Hunks hunks = is_rejected || !decision.hunks.empty()
                          ? masked_hunks(decision.change, blobs, conversation.secrets())
                          : Hunks();
  const std::string title = title_of(decision.change, paths);
  const std::string text = report(outcome, hunks, title) +
                           report_comments(decision, hunks, paths.display(decision.change.place));
  if (text.empty()) return;
  conversation.tell_model_once(
      "The user reviewed your changes. What was accepted is in their files, and what was "
      "rejected is gone from yours: do not redo it unless a note asks.");
  const size_t notes = count_notes(decision);
  if (notes == 0 && conversation.read(pending_size) >= report_limit) {
    conversation.tell_model_once("- Further decisions are left out. Look at the files.");
    return;
  }
  conversation.add(conversation::SystemNote{std::string(trim(text)), notes});
  if (is_rejected)
    conversation.add(conversation::PinnedNote{.text = rejection_note(decision, hunks, title),
                                              .reversal = outcome.rejection});
}

}  // namespace galley::review
