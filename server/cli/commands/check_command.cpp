#include "cli/commands/check_command.hpp"

#include <filesystem>

#include "checks/suggestions.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/common.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/review/review_checks.hpp"
#include "review/selection.hpp"
#include "session/stored_review.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

int save_suggested_checks(const session::SessionRecord& record) {
  const std::string reason = workspace::read_only_reason(workspace::load_config({record.folder}));
  if (!reason.empty()) throw Error("{}", reason);
  const CommandReview review(session::open_review(record));
  const auto suggestions = checks::suggest_checks(checks::environment_of(*review));
  Terminal terminal;
  terminal.line(checks::save_suggestions(*review, suggestions));
  terminal.line(checks::text_of(suggestions));
  return 0;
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
  if (options.saves_checks) return save_suggested_checks(find_record(options.session_id));
  if (options.sends_failures) return send_failed_checks(find_record(options.session_id));
  const Interrupts interrupts;
  const bool has_passed = check_choice(options, interrupts.token()).has_passed;
  if (interrupts.token().stop_requested()) return interrupted_status;
  return has_passed ? 0 : 1;
}

}  // namespace galley::cli
