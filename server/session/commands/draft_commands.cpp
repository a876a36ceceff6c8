#include <fmt/ranges.h>

#include <algorithm>

#include "agent/modes.hpp"
#include "base/text.hpp"
#include "checks/checks.hpp"
#include "checks/run_text.hpp"
#include "checks/suggestions.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/diff_listing.hpp"
#include "review/outcome_text.hpp"
#include "review/selection.hpp"
#include "session/commands/command_template.hpp"
#include "session/commands/commands.hpp"
#include "session/publishing.hpp"

namespace galley::session {
namespace {

struct PathArguments {
  /// The paths are absolute.
  std::vector<std::string> paths;
  bool has_flag = false;
  bool has_other_flag = false;
};

/// A single path with spaces needs no quotes, if the draft has a change there.
PathArguments parse_paths(const Invocation& call, std::string_view flag,
                          std::string_view other_flag = "") {
  const sandbox::Jail& jail = call.context.workspace.jail();
  std::vector<std::string> words = split_arguments(call.argument);
  const bool has_flag = std::erase(words, flag) > 0;
  const bool has_other_flag = !other_flag.empty() && std::erase(words, other_flag) > 0;
  const auto joined =
      review::absolute_paths({fmt::to_string(fmt::join(words, " "))}, jail.roots().front());
  const auto is_at_joined = [&](const changes::Change& change) {
    return sandbox::is_within(jail.absolute(change.place), joined.front());
  };
  if (words.size() > 1 && std::ranges::any_of(call.context.workspace.changes(), is_at_joined))
    return {joined, has_flag, has_other_flag};
  for (const std::string& word : words) {
    if (word.starts_with('-'))
      throw Error("{} is not an option here. The only one is {}{}{}.", shorten(word, 64), flag,
                  other_flag.empty() ? "" : ", besides ", other_flag);
  }
  return {review::absolute_paths(words, jail.roots().front()), has_flag, has_other_flag};
}

/// Returns whether a command runs, whose changes the draft then does not list.
bool refresh_for_landing(workspace::Workspace& workspace) {
  const workspace::LockedWorkspace locked = workspace.lock();
  if (locked.draft().has_seen_unfinished_work()) throw Error("{}", review::unfinished_work_refusal);
  if (locked.draft().is_command_running()) return true;
  locked.draft().sync_thoroughly();
  return false;
}

checks::Run run_checks(const Invocation& call, review::Review& review,
                       const checks::Decisions& decisions) {
  checks::Checker checker(review, decisions);
  checks::Run run = checker.run(call.turn.stop, [&](const checks::Run& now, size_t index) {
    if (now.results[index].state == checks::State::running)
      call.frontend.on_notice(checks::line_of(now.results[index]));
  });
  const char* advice =
      run.has(checks::State::failed) ? "/check --send has the agent fix that." : "";
  call.frontend.on_notice(trim(checks::text_of(run) + advice));
  return run;
}

void save_suggested_checks(const Invocation& call, review::Review& review) {
  call.context.settings.require_writable();
  if (!call.is_from_keyboard)
    throw Error(
        "/check --save works only in a prompt that you have typed. In a script, use galley check "
        "--save.");
  const auto suggestions = checks::suggest_checks(checks::environment_of(review));
  call.frontend.on_notice(checks::save_suggestions(review, suggestions) + "\n" +
                          checks::text_of(suggestions));
}

}  // namespace

void changes_command(Invocation& call) {
  call.context.settings.require_writable();
  call.context.workspace.refresh();
  if (!call.context.workspace.has_changes_to_review())
    call.frontend.on_notice("No change waits for review.");
  agent::offer_review(call.context, call.turn);
}

void diff_command(Invocation& call) {
  call.context.workspace.refresh_thoroughly();
  review::LocalReview review(call.context.workspace, call.context.conversation);
  const auto [paths, shows_stat, unused] = parse_paths(call, "--stat");
  const std::vector<changes::Change> listed = review::Selection(review, paths).listed();
  if (listed.empty()) return call.frontend.on_notice("No change waits.");
  call.frontend.on_listing(shows_stat ? review::list_stat(review::stat_of(review, listed))
                                      : review::list_diffs(review, listed));
}

void check_command(Invocation& call) {
  call.context.workspace.refresh_thoroughly();
  review::LocalReview review(call.context.workspace, call.context.conversation);
  const auto [paths, saves, sends] = parse_paths(call, "--save", "--send");
  if (saves) return save_suggested_checks(call, review);
  if (sends) {
    checks::send_failures(review, checks::current_run(review).value_or(checks::Run()));
    return notes_command(call);
  }
  const auto choice = review::Selection(review, paths).choose_for_landing(false);
  if (run_checks(call, review, choice.decisions).has_passed())
    return checks::require_still_current(review, choice.decisions);
  call.ending =
      call.turn.stop.stop_requested() ? agent::Stop::cancelled : agent::Stop::command_failed;
}

void land_command(Invocation& call) {
  call.context.settings.require_writable();
  const bool is_command_running = refresh_for_landing(call.context.workspace);
  review::LocalReview review(call.context.workspace, call.context.conversation);
  const auto [paths, with_ignored, requires_checks] = parse_paths(call, "--ignored", "--check");
  const review::Selection selection(review, paths);
  const bool is_only_output =
      std::ranges::none_of(selection.changes(), &changes::Change::needs_review);
  // A script may be passing on somebody else's text.
  if (!call.is_from_keyboard && !is_only_output) {
    throw Error(
        "/land lands unreviewed changes only from a prompt that you have typed, with nothing "
        "attached. In a script, use galley land.");
  }
  // A folder that holds nothing else can only have been named for its output.
  const review::LandingChoice choice =
      selection.choose_for_landing(with_ignored || (is_only_output && !paths.empty()));
  if (requires_checks) {
    run_checks(call, review, choice.decisions);
    if (call.turn.stop.stop_requested()) return call.frontend.on_notice("Nothing landed.");
    checks::require_passed(review, choice.decisions);
  }
  std::string text = review::summary_of(review.decide(choice.decisions), review.paths());
  for (const std::string& line : review::describe_left_out(review, choice)) {
    text += "\n" + line;
  }
  if (text.empty()) text = "No change waits.";
  if (is_command_running) text += "\nThe running command's changes are left out.";
  call.frontend.on_notice(trim(text));
}

void undo_command(Invocation& call) {
  call.context.settings.require_writable();
  const bool skips_conflicts = call.argument == "skip";
  if (!skips_conflicts && !call.argument.empty()) throw Error("Write /undo or /undo skip.");
  review::LocalReview review(call.context.workspace, call.context.conversation);
  const changes::Undone undone = review.undo(skips_conflicts);
  std::string summary = review::summary_of(undone, review.paths());
  if (!undone.conflicts.empty() && !skips_conflicts)
    summary += "\n/undo tries those again, and /undo skip passes them over.";
  call.frontend.on_notice(summary);
}

void redo_command(Invocation& call) {
  const bool skips_conflicts = call.argument == "skip";
  if (!skips_conflicts && !call.argument.empty()) throw Error("Write /redo or /redo skip.");
  conversation::Conversation& conversation = call.context.conversation;
  review::LocalReview review(call.context.workspace, conversation,
                             call.context.settings.read_only_reason());
  const changes::Redone redone = review.redo(skips_conflicts);
  if (redone.is_rewind)
    call.frontend.emit(frontend::Rewound{conversation.read(&conversation::History::todos)});
  std::string summary = review::summary_of(redone, review.paths());
  if (!redone.conflicts.empty() && !skips_conflicts)
    summary += "\n/redo tries those again, and /redo skip passes them over.";
  call.frontend.on_notice(summary);
}

void restore_command(Invocation& call) {
  call.context.settings.require_writable();
  review::LocalReview review(call.context.workspace, call.context.conversation);
  std::vector<std::string> paths;
  if (!call.argument.empty()) paths.emplace_back(call.argument);
  const changes::Restored restored = review.restore(paths);
  call.frontend.on_notice(review::summary_of(restored, review.paths()));
  if (!restored.files.empty()) agent::offer_review(call.context, call.turn);
}

void publish_command(Invocation& call) {
  if (!call.is_from_keyboard) {
    throw Error(
        "/publish works only in a prompt that you have typed, with nothing attached. In a "
        "script, use galley publish.");
  }
  publish_accepted(call.context, call.saved, parse_publish_options(call.argument), call.turn);
}

}  // namespace galley::session
