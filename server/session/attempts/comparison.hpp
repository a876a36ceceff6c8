#pragma once

#include <map>

#include "changes/diff/hunks.hpp"
#include "session/attempts/attempt_store.hpp"

/// Compares the attempts of a contest, by what waits in their drafts now.
namespace galley::session {

struct AttemptCheck {
  std::string name;
  /// Such as "passed" or "out of date".
  std::string state;
};

struct AttemptSummary {
  Attempt attempt;
  /// Such as "done" or "running".
  std::string state;
  /// By the path as it is shown. A binary file has no lines.
  std::map<std::string, changes::LineCounts> files;
  changes::LineCounts lines;
  size_t commits = 0;
  std::vector<AttemptCheck> checks;
};

std::vector<AttemptSummary> summarize(const std::vector<Attempt>& contest);

/// Lays out a column for each attempt, with its totals and its checks, and then with each file.
std::string comparison_table(const std::vector<AttemptSummary>& summaries);
/// One line on an attempt, for a list to choose from.
std::string choice_label(const AttemptSummary& summary);

/// Returns the patch that turns the files of one attempt into those of another.
std::string patch_between(const Attempt& from, const Attempt& to);

}  // namespace galley::session
