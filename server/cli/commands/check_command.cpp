#include "cli/commands/check_command.hpp"

#include <filesystem>

#include "checks/suggestions.hpp"
#include "cli/commands/command_review.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/review/review_checks.hpp"
#include "cli/terminal/terminal.hpp"
#include "review/selection.hpp"
#include "session/attempts/attempt_store.hpp"
#include "session/session.hpp"
#include "session/stored/stored_review.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

int save_suggested_checks(review::Review& review) {
  const checks::Environment environment = checks::environment_of(review);
  const std::string reason = workspace::read_only_reason(environment.config);
  if (!reason.empty()) throw Error("{}", reason);
  const auto suggestions = checks::suggest_checks(environment);
  Terminal terminal;
  terminal.line(checks::save_suggestions(review, suggestions));
  terminal.line(checks::text_of(suggestions));
  return 0;
}

/// Lets the user set up the checks, and try them on their own files, before the first session.
int check_without_session(const DraftOptions& options) {
  const auto review = session::open_empty_review(std::filesystem::current_path());
  if (options.saves_checks) return save_suggested_checks(*review);
  const Interrupts interrupts;
  Terminal terminal;
  offer_suggestions(terminal, *review, interrupts.token());
  checks::Checker checker(*review, {});
  const bool has_passed = run_and_show(terminal, checker, interrupts.token()).has_passed();
  if (interrupts.token().stop_requested()) return interrupted_status;
  if (!has_passed) return 1;
  checks::require_still_current(*review, {});
  return 0;
}

bool needs_no_session(const DraftOptions& options) {
  if (!options.session_id.empty() || !options.paths.empty() || options.sends_failures) return false;
  store::Database database = store::open();
  const std::string here = std::filesystem::current_path();
  if (session::awaits_pick(database, here)) return options.saves_checks;
  return !session::latest_session(database, here);
}

int send_failed_checks(const session::SessionRecord& record) {
  const CommandReview review(session::open_review(record));
  checks::send_failures(*review, checks::current_run(*review).value_or(checks::Run()));
  Terminal().line("The agent gets the failure with its next message. /notes sends it alone.");
  return 0;
}

}  // namespace

/// The review is closed while the checks run, so that the session can be opened meanwhile.
CheckedChoice check_choice(const DraftOptions& options, const std::stop_token& stop) {
  const session::SessionRecord record = find_record(options.session_id);
  Terminal terminal;
  CheckedChoice checked;
  std::optional<checks::Checker> checker;
  {
    const CommandReview review(session::open_review(record));
    if (const auto live = review->live_status(); live && live->lists_unfinished_work)
      throw Error("{}", review::unfinished_work_refusal);
    const auto paths = review::absolute_paths(options.paths, std::filesystem::current_path());
    offer_suggestions(terminal, *review, stop);
    checked.choice = review::Selection(*review, paths).choose_for_landing(options.with_ignored);
    checker.emplace(*review, checked.choice.decisions);
  }
  const checks::Run run = run_and_show(terminal, *checker, stop);
  checker.reset();
  checked.has_passed = run.has_passed();
  if (!run.has(checks::State::failed) || !terminal.is_interactive() || stop.stop_requested())
    return checked;
  terminal.set_input_aside();
  const auto answer = terminal.ask("Send the failure to the agent? [y/N] ", stop);
  if (answer && is_yes(*answer)) send_failed_checks(record);
  return checked;
}

int check_changes(const DraftOptions& options) {
  if (needs_no_session(options)) return check_without_session(options);
  const session::SessionRecord record = find_record(options.session_id);
  if (options.saves_checks)
    return save_suggested_checks(*CommandReview(session::open_review(record)));
  if (options.sends_failures) return send_failed_checks(record);
  const Interrupts interrupts;
  const CheckedChoice checked = check_choice(options, interrupts.token());
  if (interrupts.token().stop_requested()) return interrupted_status;
  if (!checked.has_passed) return 1;
  checks::require_still_current(*CommandReview(session::open_review(record)),
                                checked.choice.decisions);
  return 0;
}

}  // namespace galley::cli
