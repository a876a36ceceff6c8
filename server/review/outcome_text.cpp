#include "review/outcome_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.hpp"
#include "review/change_text.hpp"

namespace galley::review {
namespace {

using changes::ChangeKind;
using changes::Verdict;

/// Counts what has got one verdict: whole changes, and the hunks of those with mixed answers.
class Tally {
 public:
  explicit Tally(Verdict verdict) : verdict_(verdict) {}

  void add(const changes::Decision& decision) {
    if (!decision.has(verdict_)) return;
    const bool is_mixed = std::ranges::any_of(
        std::array{Verdict::accept, Verdict::reject, Verdict::wait},
        [&](Verdict other) { return other != verdict_ && decision.has(other); });
    const auto hunks = std::ranges::count(decision.hunks, verdict_, &changes::Answer::verdict);
    // With no such hunk, the verdict is for the change of the file's mode.
    if (is_mixed && hunks > 0) {
      hunks_ += static_cast<size_t>(hunks);
    } else {
      ++changes_;
    }
  }

  bool is_empty() const { return changes_ + hunks_ == 0; }

  /// Gives "2 changes", "1 hunk" or "2 changes and 1 hunk".
  std::string text() const {
    if (hunks_ == 0) return count_of(changes_, "change");
    if (changes_ == 0) return count_of(hunks_, "hunk");
    return count_of(changes_, "change") + " and " + count_of(hunks_, "hunk");
  }

 private:
  Verdict verdict_;
  size_t changes_ = 0;
  size_t hunks_ = 0;
};

std::string contents_of(const changes::Undone& undone, const sandbox::PathNames& paths) {
  std::string files = list_places(undone.files, paths);
  if (!undone.has_git_data) return files;
  return files.empty() ? "its changes to git" : files + ", and its changes to git";
}

// These two start each of their lines with a newline.

std::string obstacles_of(const changes::Undone& undone, const sandbox::PathNames& paths) {
  std::string text;
  for (const auto& [place, reason] : undone.conflicts | std::views::take(listed_files_limit)) {
    text += fmt::format("\n{} stays as it is: {}.", paths.display(place), reason);
  }
  if (undone.conflicts.size() > listed_files_limit)
    text += fmt::format("\nSo do {} more.", undone.conflicts.size() - listed_files_limit);
  if (!undone.failure.empty())
    text += "\nThat much is done. What came next failed: " + undone.failure;
  return text;
}

std::string displacement_of(const std::vector<changes::Place>& places,
                            const sandbox::PathNames& paths) {
  if (places.empty()) return "";
  return fmt::format("\nThat replaced newer changes, which you can restore in turn: {}.",
                     list_places(places, paths));
}

}  // namespace

std::string tally_of(const std::vector<changes::Outcome>& outcomes,
                     const sandbox::PathNames& paths) {
  Tally landed(Verdict::accept);
  Tally dropped(Verdict::reject);
  for (const changes::Outcome& outcome : outcomes) {
    if (outcome.decision.follows_another || outcome.decision.change.kind == ChangeKind::git)
      continue;
    if (!outcome.decision.change.is_cache) dropped.add(outcome.decision);
    if (outcome.landed()) landed.add(outcome.decision);
  }
  std::vector<std::string> counts;
  if (!landed.is_empty()) counts.push_back(fmt::format("Landed {}.", landed.text()));
  if (!dropped.is_empty()) counts.push_back(fmt::format("Dropped {}.", dropped.text()));
  for (const auto& [decision, obstacle, rejection] : outcomes) {
    if (decision.change.kind != ChangeKind::git || obstacle || decision.has(Verdict::wait))
      continue;
    counts.push_back(
        fmt::format("{}: {}.", decision.has(Verdict::accept) ? "Landed in git" : "Dropped from git",
                    visible_line(title_of(decision.change, paths))));
  }
  for (const changes::Outcome& outcome : outcomes) {
    if (!outcome.decision.follows_another || outcome.obstacle) continue;
    counts.push_back(fmt::format("{} {} too.", outcome.landed() ? "Landed" : "Dropped",
                                 paths.display(outcome.decision.change.place)));
  }
  return fmt::format("{}", fmt::join(counts, " "));
}

std::string summary_of(const std::vector<changes::Outcome>& outcomes,
                       const sandbox::PathNames& paths) {
  std::string text = tally_of(outcomes, paths);
  for (const auto& [decision, obstacle, rejection] : outcomes) {
    if (!obstacle) continue;
    const changes::Change& change = decision.change;
    const std::string name = change.kind == ChangeKind::git
                                 ? fmt::format("\"{}\"", visible_line(title_of(change, paths)))
                                 : paths.display(change.place);
    text += fmt::format("\n{} did not land: {}.", name, *obstacle);
  }
  return std::string(trim(text));
}

std::string summary_of(const changes::Undone& undone, const sandbox::PathNames& paths) {
  if (!undone.found_landing) return "This session has no landing to undo.";
  if (undone.was_interrupted)
    return "The last landing was interrupted, and is rolled back. Undo again to go further back.";
  std::string text;
  if (!undone.files.empty() || undone.has_git_data) {
    text = fmt::format("Took back the last landing: {}.", contents_of(undone, paths));
    if (undone.is_in_review) text += " It waits for review again.";
  }
  text += obstacles_of(undone, paths);
  return text.empty() ? "Took back the last landing." : std::string(trim(text));
}

std::string summary_of(const changes::Redone& redone, const sandbox::PathNames& paths) {
  if (!redone.found_landing) return "This session has no undo or rewind to take back.";
  std::string text = redone.is_rewind ? "Took back the last rewind. " : "";
  if (!redone.files.empty() || redone.has_git_data)
    text += fmt::format("Landed again: {}.", contents_of(redone, paths));
  text = std::string(trim(text)) + obstacles_of(redone, paths) +
         displacement_of(redone.displaced, paths);
  if (redone.is_incomplete)
    text += "\nA part of it was past the journal's limits, and is not back.";
  return text.empty() ? "Took back the last undo." : std::string(trim(text));
}

std::string summary_of(const changes::Restored& restored, const sandbox::PathNames& paths) {
  std::string text;
  if (!restored.files.empty())
    text = fmt::format("Back in the draft: {}.", list_places(restored.files, paths));
  text += displacement_of(restored.displaced, paths);
  for (const auto& [place, reason] : restored.conflicts | std::views::take(listed_files_limit)) {
    text += fmt::format("\n{} is not back: {}.", paths.display(place), reason);
  }
  return text.empty() ? "This session has nothing rejected to restore." : std::string(trim(text));
}

}  // namespace galley::review
