#include <algorithm>

#include "agent/modes.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/change_text.hpp"
#include "session/commands/commands.hpp"
#include "session/publishing.hpp"

namespace galley::session {

void changes_command(Invocation& call) {
  call.context.settings.require_writable();
  call.context.workspace.lock().draft().sync();
  if (!call.context.workspace.has_changes_to_review())
    call.frontend.on_notice("No change waits for review.");
  agent::offer_review(call.context, call.turn);
}

void land_command(Invocation& call) {
  call.context.settings.require_writable();
  if (call.argument.empty())
    throw Error("Name the folder whose ignored output should land, as in /land build.");
  const sandbox::Jail& jail = call.context.workspace.jail();
  const std::string path =
      jail.absolute(jail.resolve(std::string(call.argument), sandbox::Intent::write));
  call.context.workspace.lock().draft().sync_thoroughly();
  review::LocalReview review(call.context.workspace, call.context.conversation);
  const auto is_named = [&](const changes::FileChange& file) {
    return sandbox::is_within(jail.absolute(file.place), path);
  };
  std::vector<changes::Decision> decisions;
  for (const changes::Change& change : review.changes()) {
    if (!change.needs_review() && std::ranges::all_of(change.files, is_named))
      decisions.push_back({change, {changes::Verdict::accept}});
  }
  if (decisions.empty()) throw Error("The draft has no ignored output at {}.", path);
  call.frontend.on_notice(review::summary_of(review.decide(decisions), jail));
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
