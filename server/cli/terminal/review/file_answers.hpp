#pragma once

#include <memory>

#include "changes/decision.hpp"
#include "review/review.hpp"
#include "review/shown_charset.hpp"

namespace galley::cli {

/// One question of the terminal's review.
struct ReviewItem {
  enum class Kind : std::uint8_t { whole, mode, hunk };

  Kind kind = Kind::whole;
  /// Unset until the user has answered. What is never answered waits.
  std::optional<changes::Answer> answer;
  /// The fields from here on are set only for a hunk.
  changes::Part part;
  /// This is the hunk of the file's diff, until it is split or edited.
  std::optional<changes::Hunk> original;
  /// The position of `original` in that diff.
  size_t position = 0;
  /// The answer is that to a repeated edit, so the review passes over this hunk.
  bool is_answered_with_others = false;
};

/// The questions about one change, with the answers so far. It touches neither the draft nor the
/// user's files.
class FileAnswers {
 public:
  FileAnswers(const review::Review& review, changes::Change change, bool is_folded)
      : review_(&review), change_(std::move(change)), is_folded_(is_folded) {}

  const changes::Change& change() const { return change_; }
  std::vector<ReviewItem>& items() { return items_; }
  const std::vector<ReviewItem>& items() const { return items_; }
  const review::DiffCharsets& charsets() const { return charsets_; }

  /// Replaces the one question about a text file with one for each hunk. It waits until the file is
  /// shown, since accepting thousands of files unseen needs no diff.
  void open();
  /// A folded file stays one question, without its diff, until it is unfolded.
  bool is_folded() const { return is_folded_; }
  void unfold();
  changes::Decision decision() const;

  // These take the position of an item that is a hunk.

  /// In UTF-8. The lines above it are as the answers so far leave them.
  changes::Hunk shown_hunk(size_t index) const;
  /// In the file's own bytes, and without the user's edit.
  changes::Hunk stored_hunk(size_t index) const;
  bool can_split(size_t index) const;
  /// Returns how many items have taken its place.
  size_t split(size_t index);
  /// The hunk's new lines and the unchanged ones around them, in UTF-8 and without a BOM.
  std::string text_to_edit(size_t index) const;
  /// Takes that text back. Throws if the file cannot hold it.
  void set_edited_text(size_t index, const std::string& text);

 private:
  changes::Part with_free_context(size_t index) const;
  std::string text_with_context(size_t index) const;
  std::vector<changes::HunkLine> lines_above(size_t index) const;

  const review::Review* review_;
  changes::Change change_;
  bool is_folded_;
  std::vector<ReviewItem> items_ = {ReviewItem()};
  /// Null unless the file is open and has hunks.
  std::unique_ptr<changes::TextPair> texts_;
  review::DiffCharsets charsets_;
};

}  // namespace galley::cli
