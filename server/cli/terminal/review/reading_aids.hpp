#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "cli/terminal/review/answer_sheet.hpp"
#include "cli/terminal/review/review_checks.hpp"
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
  /// Asks about each repeated edit that is still to come. Returns false if the user leaves the
  /// review.
  bool ask_about_repeats(AnswerSheet& sheet, ReviewChecks& checks, const std::stop_token& stop);
  bool has_repeats_to_come() const { return next_repeat_ < plan_.repeats.size(); }
  /// Has the last repeated edit that was asked about come again. False if there is none.
  bool go_back();

  // These three are about the sheet's current question.

  /// Call it when the question has been shown. Says whether it had been before, and marks it.
  void note_shown(AnswerSheet& sheet);
  void show_fold(AnswerSheet& sheet);
  void show_origin(AnswerSheet& sheet);

  /// What a list of the sheet's files says of one, such as "  seen". It is empty for most.
  std::string remarks_on(const AnswerSheet& sheet, size_t file) const;

 private:
  enum class NextStep : std::uint8_t { go_on, go_back, accept_rest, leave };

  NextStep ask_about(const review::RepeatedEdit& repeat, AnswerSheet& sheet, ReviewChecks& checks,
                     const std::stop_token& stop);
  void show_repeat(const review::RepeatedEdit& repeat, AnswerSheet& sheet);
  void show_more(const review::RepeatedEdit& repeat, AnswerSheet& sheet, const std::string& key,
                 size_t& shown);
  void name_sites_with_errors(const review::RepeatedEdit& repeat);
  void show_site_origin(const review::RepeatSite& site);
  void list_sites(const review::RepeatedEdit& repeat, size_t limit);
  void show_site(const review::RepeatSite& site, AnswerSheet& sheet, size_t hunk_limit);
  void answer_sites(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                    std::optional<changes::Answer> answer) const;
  void mark_seen(size_t change, const std::optional<std::vector<size_t>>& hunks);

  Terminal& terminal_;
  const review::Review& review_;
  const std::vector<changes::Change> waiting_;
  review::ReadingGuide guide_;
  const review::ReadingPlan plan_ = guide_.plan(review_, waiting_);
  /// The marks are as they were at the start of this review.
  const std::vector<review::SeenParts> seen_ = guide_.seen(review_, waiting_);
  /// For each of `waiting_`, its position in the sheet.
  std::vector<size_t> sheet_positions_;
  size_t next_repeat_ = 0;
  bool can_store_marks_ = true;
};

}  // namespace galley::cli
