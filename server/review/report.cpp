#include "review/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "review/change_text.hpp"
#include "review/git_text.hpp"
#include "review/shown_charset.hpp"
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

constexpr const char* reviewed =
    "The user reviewed your changes. What was accepted is in their files, and what was rejected is "
    "gone from yours: do not redo it unless a note asks. All else is still in your files, and "
    "waits for their review.";
constexpr const char* left_for_later =
    "The user has put off deciding on some of your changes, which your tools still see. Leave "
    "those as they are, unless you are asked to change them.";

std::string quoted_hunk(const changes::Hunk& hunk) {
  return shorten(trim(format_hunk(hunk)), hunk_limit);
}

std::string report_rejected_hunk(const changes::Hunk& hunk) {
  return "This hunk was rejected:\n" + quoted_hunk(hunk);
}

bool is_edited(const changes::Decision& decision, size_t index) {
  return !decision.parts.empty() && decision.parts[index].edit.has_value();
}

/// Such as "1 of 3 hunks accepted, 1 rejected, 1 still waiting for review".
std::string count_verdicts(const Outcome& outcome) {
  const std::vector<Answer>& answers = outcome.decision.hunks;
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(answers, verdict, &Answer::verdict);
  };
  const auto landed = outcome.obstacle ? 0 : count(Verdict::accept);
  const auto waiting = std::ssize(answers) - landed - count(Verdict::reject);
  std::string text = fmt::format("{} of {} accepted", landed, count_of(answers.size(), "hunk"));
  if (count(Verdict::reject) > 0) text += fmt::format(", {} rejected", count(Verdict::reject));
  return waiting > 0 ? fmt::format("{}, {} still waiting for review", text, waiting) : text;
}

std::string report_hunks(const Outcome& outcome, const Hunks& hunks, const std::string& title) {
  const changes::Decision& decision = outcome.decision;
  std::string text = fmt::format("- {}: {}.\n", title, count_verdicts(outcome));
  for (size_t index = 0; index < hunks.size(); ++index) {
    const Answer& answer = decision.hunks[index];
    if (answer.verdict == Verdict::reject) {
      // A hunk that has a note is quoted along with that note.
      if (answer.note.empty()) text += report_rejected_hunk(hunks[index]) + "\n";
    } else if (is_edited(decision, index)) {
      text += fmt::format("The user edited a hunk. Keep their version, which is:\n{}\n",
                          quoted_hunk(hunks[index]));
    }
  }
  if (!decision.decides_mode() || decision.whole.verdict == Verdict::accept) return text;
  if (decision.whole.verdict == Verdict::wait)
    return text + "Its change of mode is still waiting for review.\n";
  return text + "Its change of mode was rejected.\n";
}

bool is_left_for_later(const Outcome& outcome) {
  return !outcome.obstacle && outcome.decision.is_put_off();
}

std::string report_waiting(const std::string& title) {
  return fmt::format("- {}: still waiting for review.\n", title);
}

/// The model needs the messages of dropped commits if it is to make them again.
std::string report_git(const changes::Decision& decision, const std::string& title) {
  const changes::Change& change = decision.change;
  if (decision.has(Verdict::accept))
    return fmt::format("- {}: accepted{}.\n", title,
                       change.git.is_signed_on_landing ? " and signed, so the ids are new" : "");
  const std::string cause =
      change.conflict ? fmt::format(" They were told: \"{}\".", change.conflict->reason) : "";
  return fmt::format(
      "- {}: dropped by the user.{} Git's refs and index are as the user has them, and the files "
      "keep their text. This is what was dropped:\n{}\n",
      title, cause, shorten(trim(git_description(change.git)), hunk_limit));
}

std::string report(const Outcome& outcome, const Hunks& hunks, const std::string& title) {
  const changes::Decision& decision = outcome.decision;
  if (is_left_for_later(outcome)) return report_waiting(title);
  std::string text;
  if (outcome.obstacle) {
    text =
        fmt::format("- {}: did not land. The user was told: \"{}\".\n", title, *outcome.obstacle);
    if (!decision.has(Verdict::reject) && !decision.has_edits()) return text;
  }
  if (decision.change.kind == changes::ChangeKind::git) return report_git(decision, title);
  const bool is_mixed =
      decision.has(Verdict::reject) || decision.has(Verdict::wait) || decision.has_edits();
  if (!decision.hunks.empty() && is_mixed) return text + report_hunks(outcome, hunks, title);
  if (decision.has(Verdict::accept)) return fmt::format("- {}: accepted.\n", title);
  const char* cause =
      decision.change.conflict ? ", since it conflicted with the user's own edit" : "";
  return fmt::format("- {}: rejected{}.\n", title, cause);
}

LineAnchor anchor_of_hunk(const changes::Hunk& hunk, std::string_view proposed) {
  const changes::LineRange added = changes::part_of(hunk).after;
  return anchor_at(proposed, {added.offset + 1, added.offset + 1});
}

/// Each note is an event of its own, so that the user can still edit or remove it.
void report_notes(conversation::Conversation& conversation, const Outcome& outcome,
                  const Hunks& hunks, const changes::Blobs& blobs,
                  const sandbox::PathNames& paths) {
  const changes::Decision& decision = outcome.decision;
  const changes::Place& place = decision.change.place;
  const auto add = [&](const Answer& answer, const std::string& heading, LineAnchor anchor) {
    const bool is_rejected = answer.verdict == Verdict::reject;
    conversation.add(conversation::ReviewNote{.id = random_id(),
                                              .text = answer.note,
                                              .heading = is_rejected ? "" : heading,
                                              .path = paths.absolute(decision.change.shown_place()),
                                              .anchor = std::move(anchor),
                                              .reversal = is_rejected ? outcome.rejection : 0});
  };
  if (!decision.whole.note.empty())
    add(decision.whole, fmt::format("- On {}:\n", paths.display(place)), {});
  for (size_t index = 0; index < decision.hunks.size(); ++index) {
    const Answer& answer = decision.hunks[index];
    if (answer.note.empty()) continue;
    if (answer.verdict == Verdict::reject)
      conversation.tell_model(report_rejected_hunk(hunks[index]));
    add(answer,
        fmt::format("- On this hunk of {}:\n{}\n", paths.display(place), quoted_hunk(hunks[index])),
        anchor_of_hunk(hunks[index], blobs.read_text(decision.change.files.front().after)));
  }
}

/// Shorter than the report, and with the user's words first, since it may be cut.
std::string rejection_note(const changes::Decision& decision, const Hunks& hunks,
                           const std::string& title) {
  const bool is_whole_rejected = decision.whole.verdict == Verdict::reject;
  std::string notes = is_whole_rejected ? conversation::as_users_note(decision.whole.note) : "";
  std::string lines;
  for (size_t index = 0; index < hunks.size(); ++index) {
    const Answer answer = decision.hunks.empty() ? Answer{Verdict::reject} : decision.hunks[index];
    if (answer.verdict != Verdict::reject) continue;
    notes += conversation::as_users_note(answer.note);
    for (const auto& [origin, text] : hunks[index].lines) {
      if (origin != ' ') lines += origin + text;
    }
  }
  std::string scope = decision.decides_mode() && is_whole_rejected ? ", in its change of mode" : "";
  if (!lines.empty()) scope += ", in these lines";
  return fmt::format("The user rejected this, so do not redo it: {}{}.\n{}{}", title, scope, notes,
                     shorten(lines, pinned_lines_limit));
}

/// The lines are masked before a report cuts them short, which could leave half of a secret.
Hunks masked_hunks(const changes::Decision& decision, const changes::Blobs& blobs,
                   const sandbox::PathNames& paths, secrets::KnownSecrets& known) {
  Hunks hunks = changes::answered_hunks(blobs, decision);
  if (hunks.empty()) return hunks;
  // A version that has been rejected is in no file any more.
  const auto& [place, before, after] = decision.change.files.front();
  if (secrets::holds_secrets(place.path)) {
    known.add(secrets::secrets_in_file(place.path, blobs.read(before)));
    known.add(secrets::secrets_in_file(place.path, blobs.read(after)));
    if (decision.has_edits()) {
      const auto edited = apply_parts(blobs, decision, {Verdict::accept, Verdict::wait});
      known.add(secrets::secrets_in_file(place.path, blobs.read(edited)));
    }
  }
  const auto masker = known.masker();
  const DiffCharsets charsets =
      charsets_of(blobs.read_text(before), blobs.read_text(after), paths.absolute(place));
  for (changes::Hunk& hunk : hunks) {
    // The header ends in a line above the hunk, which the diff has cut short.
    changes::recount(hunk);
    for (changes::HunkLine& line : hunk.lines) {
      line.text = masker->mask(line.text);
    }
    hunk = charsets.decode(std::move(hunk));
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
  const bool is_rejected = decision.has(Verdict::reject) && decision.change.needs_review() &&
                           decision.change.kind != changes::ChangeKind::git;
  // Diffing is the slow part of accepting thousands of files, which needs no hunks.
  const Hunks hunks = is_rejected || !decision.hunks.empty()
                          ? masked_hunks(decision, blobs, paths, conversation.secrets())
                          : Hunks();
  const std::string title = title_of(decision.change, paths);
  const std::string text = report(outcome, hunks, title);
  const size_t notes = count_notes(decision);
  if (is_left_for_later(outcome) && notes == 0) {
    // What is only put off must leave room for the decisions.
    const bool has_room = conversation.read(pending_size) < report_limit / 4;
    conversation.tell_model_once(left_for_later);
    conversation.tell_model_once(has_room ? std::string(trim(text))
                                          : "- More changes are still waiting for review.");
    return;
  }
  conversation.tell_model_once(is_left_for_later(outcome) ? left_for_later : reviewed);
  if (notes == 0 && conversation.read(pending_size) >= report_limit) {
    conversation.tell_model_once("- Further decisions are left out. Look at the files.");
    return;
  }
  conversation.tell_model(std::string(trim(text)));
  report_notes(conversation, outcome, hunks, blobs, paths);
  if (is_rejected)
    conversation.add(conversation::PinnedNote{.text = rejection_note(decision, hunks, title),
                                              .reversal = outcome.rejection});
}

}  // namespace galley::review
