#pragma once

#include "checks/checks.hpp"
#include "cli/terminal/terminal.hpp"

namespace galley::cli {

/// Runs the checks, and prints each result as it comes.
checks::Run run_and_show(Terminal& terminal, checks::Checker& checker, const std::stop_token& stop);
/// Prints the draft's latest results, if it has any. A fault in the settings is only printed.
void show_latest_checks(Terminal& terminal, review::Review& review);
/// If no check is configured, asks whether to save the suggested ones. Throws if the user declines.
void offer_suggestions(Terminal& terminal, review::Review& review, const std::stop_token& stop);

/// The checks' part in a review hunk by hunk.
class ReviewChecks {
 public:
  enum class Choice : std::uint8_t { land, go_back, keep_in_draft };
  /// Returns the answers so far, for the changes as they are now.
  using Answers = std::function<checks::Decisions()>;

  ReviewChecks(Terminal& terminal, review::Review& review, Answers answers, bool must_pass,
               std::stop_token stop)
      : terminal_(terminal),
        review_(review),
        answers_(std::move(answers)),
        must_pass_(must_pass),
        stop_(std::move(stop)) {}

  /// Settings that cannot be read count as having no checks.
  bool are_configured();
  /// Checks what has been accepted so far. A failure to do so is printed, and loses no answer.
  void check();
  /// Leaves the latest failures for the agent. Returns false, and says why, if there are none.
  bool send_failures();
  /// Asks what to do with the accepted changes, unless there are none or no checks.
  Choice ask_before_landing();

 private:
  bool is_worth_asking();
  std::optional<Choice> act_on(const std::string& key);
  std::string state_of_answers();
  bool attempt(const std::function<void()>& work);

  Terminal& terminal_;
  review::Review& review_;
  Answers answers_;
  bool must_pass_;
  std::stop_token stop_;
  bool has_sent_failures_ = false;
  /// The answer is cached: each prompt needs it, and finding it reads the settings and asks the
  /// open session.
  std::optional<bool> are_configured_;
};

/// Leaves what the decisions accept in the draft. Their rejections, notes and edits stay.
void put_off_accepted(checks::Decisions& decisions);

}  // namespace galley::cli
