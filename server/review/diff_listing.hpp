#pragma once

#include "review/review.hpp"

/// What a person reads of a change, for `galley diff`, `/diff` and the terminal's review.
namespace galley::review {

/// One piece of a change's body. Only one of its fields is set.
struct DiffSection {
  /// The name of a further file of the change.
  std::string file;
  /// What the hunks do not show, such as a change of mode.
  std::string remark;
  /// The text is UTF-8, whatever the file's encoding.
  std::vector<changes::Hunk> hunks;
};

std::vector<DiffSection> sections_of(const Review& review, const changes::Change& change);

/// The changes as plain text, which is cut short once it is too long for a chat.
std::string list_diffs(const Review& review, const std::vector<changes::Change>& listed);

struct DiffStatRow {
  /// The label, padded so that the counts line up, and then the counts.
  std::string text;
  /// The lengths of the bars of plus and minus signs.
  changes::LineCounts bars;
};

struct DiffStat {
  std::vector<DiffStatRow> rows;
  /// Such as "2 changes, 10 lines added, 1 removed".
  std::string total;
};

DiffStat stat_of(const Review& review, const std::vector<changes::Change>& listed);
std::string list_stat(const DiffStat& stat);

}  // namespace galley::review
