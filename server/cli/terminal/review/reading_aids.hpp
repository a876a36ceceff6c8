#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "cli/terminal/review/answer_sheet.hpp"
#include "cli/terminal/terminal.hpp"
#include "review/reading/guide.hpp"

namespace galley::cli {

/// Shows a `review::ReadingPlan`, the seen marks and the calls behind hunks in the terminal's
/// review.
class ReadingAids {
 public:
  ReadingAids(Terminal& terminal, const review::Review& review,
              std::vector<changes::Change> waiting);

  /// Has the changes in the order of reading, and the folded ones unopened.
  AnswerSheet make_sheet() const;
  /// Asks once about each repeated edit. Returns false if the user leaves the review.
  bool ask_about_repeats(AnswerSheet& sheet, const std::stop_token& stop);

  // These three are about the sheet's current question.

  /// Call it when the question has been shown. Says whether it had been before, and marks it.
  void note_shown(AnswerSheet& sheet);
  void show_fold(AnswerSheet& sheet);
  void show_origin(AnswerSheet& sheet);

  /// What a list of the sheet's files says of one, such as "  seen". It is empty for most.
  std::string remarks_on(const AnswerSheet& sheet, size_t file) const;

 private:
  enum class NextStep : std::uint8_t { go_on, accept_rest, leave };

  NextStep ask_about(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                     const std::stop_token& stop);
  void list_sites(const review::RepeatedEdit& repeat, size_t limit);
  void show_site(const review::RepeatSite& site, AnswerSheet& sheet, size_t hunk_limit);
  void answer_sites(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                    changes::Answer answer) const;
  void mark_seen(size_t change, const std::optional<std::vector<size_t>>& hunks);

  Terminal& terminal_;
  const review::Review& review_;
  const std::vector<changes::Change> waiting_;
  review::ReadingGuide guide_;
  const review::ReadingPlan plan_ = guide_.plan(review_, waiting_);
  /// As of the start of this review.
  const std::vector<review::SeenParts> seen_ = guide_.seen(review_, waiting_);
  /// For each of `waiting_`, its position in the sheet.
  std::vector<size_t> sheet_positions_;
  bool can_store_marks_ = true;
};

}  // namespace galley::cli
