#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "changes/diff/hunks.hpp"

namespace galley::changes {

/// Shortens the versions of a large text by the long runs of lines that they all share, since
/// libgit2 needs some 100 bytes for each line that it is given. The texts must outlive it.
class Abridgement {
 public:
  /// Small texts stay whole. The first text is the one that the others are compared with.
  explicit Abridgement(std::vector<std::string_view> texts);

  bool is_empty() const { return gaps_.empty(); }
  /// Returns a text with a stand-in for each gap, and after each stand-in the line `marker`.
  std::string text(size_t side, std::string_view marker = "") const;

  /// Whether the hunks between the shortened first text and another hold for the whole texts. They
  /// must pair each gap with itself, and stay clear of it.
  bool allows(size_t side, const std::vector<Hunk>& hunks) const;
  /// How many lines the gaps have removed before a line of the shortened first text.
  size_t lines_removed_before(size_t line) const;
  /// Puts the gaps back into a merge of marked texts. Unset if the merge has changed one.
  std::optional<std::string> restore(std::string_view merged, std::string_view marker) const;

 private:
  struct Gap {
    std::string_view content;
    /// For each text: where the gap starts in bytes, and in lines once it is shortened.
    std::vector<size_t> offsets;
    std::vector<size_t> lines;
    /// The few of its lines that have a bearing on the diff of the rest.
    std::string stand_in;
    size_t stand_in_lines = 0;
    size_t removed_lines = 0;
  };

  void choose_stand_ins(const std::vector<std::string_view>& changed);
  void number_lines();

  std::vector<std::string_view> texts_;
  std::vector<Gap> gaps_;
};

/// Returns how many bytes the first `count` lines take, or all of the text if it has fewer.
size_t size_of_lines(std::string_view text, size_t count);

}  // namespace galley::changes
