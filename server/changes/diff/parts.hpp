#pragma once

#include <optional>
#include <span>

#include "changes/diff/hunks.hpp"
#include "changes/diff/line_index.hpp"

/// Cuts the difference between two texts into parts that are finer than its hunks.
namespace galley::changes {

struct LineRange {
  /// How many lines come before the range.
  size_t offset = 0;
  size_t count = 0;

  size_t end() const { return offset + count; }
};

/// Puts some lines of the proposed text in the place of some lines of the base. Either range may be
/// empty, so a single removed or added line can be a part.
struct Part {
  LineRange before;
  LineRange after;
  /// This is the user's own text, which takes the place of the proposed lines.
  std::optional<std::string> edit;
};

/// Returns a hunk's lines from its first changed one to its last.
Part part_of(const Hunk& hunk);

/// A base and a proposed text, by lines.
class TextPair {
 public:
  TextPair(std::string before, std::string after);
  TextPair(const TextPair&) = delete;
  TextPair& operator=(const TextPair&) = delete;

  const std::string& before() const { return before_; }
  const std::string& after() const { return after_; }
  size_t lines_before() const { return old_lines_.size(); }
  std::string_view removed_by(const Part& part) const;
  std::string_view proposed_by(const Part& part) const;
  /// The user's edit, or else the proposed lines.
  std::string_view added_by(const Part& part) const;
  /// CRLF if the texts have it, and otherwise LF.
  std::string_view line_ending() const;

  /// Whether the parts are in order, and the texts are equal outside them. The functions below take
  /// only parts of which that holds.
  bool is_covered_by(std::span<const Part> parts) const;
  /// Applies to the base those parts whose flag in `chosen` is set.
  std::string apply(std::span<const Part> parts, const std::vector<bool>& chosen) const;
  /// The context of the hunk is that of the base.
  Hunk hunk_of(const Part& part, size_t context = 3) const;
  /// Splits at the unchanged lines in a part or, if it has none, into single lines. A changed line
  /// stays with its new version. A part that cannot be split is returned alone.
  std::vector<Part> split(const Part& part) const;
  /// Drops the lines at both ends that neither the proposed text nor the edit changes.
  Part trimmed(Part part) const;

 private:
  std::vector<Part> split_into_lines(const Part& part) const;

  std::string before_;
  std::string after_;
  LineIndex old_lines_;
  LineIndex new_lines_;
};

/// Returns the same parts in a pair whose texts have both had the same edits elsewhere. It is unset
/// if the pairs differ in any other way.
std::optional<std::vector<Part>> move_parts(std::vector<Part> parts, const TextPair& from,
                                            const TextPair& to);

}  // namespace galley::changes
