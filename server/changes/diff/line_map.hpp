#pragma once

#include "changes/diff/parts.hpp"

/// Relates the lines of one text to those of an edited version of it.
namespace galley::changes {

struct MovedRange {
  LineRange range;
  /// The edits have changed some of its lines, or the lines next to it.
  bool is_touched = false;
};

/// Returns where a range lies after `edits`, which are hunks without context.
MovedRange move_range(LineRange range, const std::vector<Hunk>& edits);

/// Makes in `target` the edits that turn `before` into `after`. Unlike a merge it never conflicts:
/// an edit of a line that `target` has changed replaces that line, and one next to it leaves it.
std::string carry_edits(std::string_view before, std::string_view after, std::string_view target);

}  // namespace galley::changes
