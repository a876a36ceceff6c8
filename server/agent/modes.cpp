#include "agent/modes.hpp"

#include <algorithm>

#include "agent/language_servers.hpp"
#include "agent/mcp_servers.hpp"
#include "agent/notices.hpp"
#include "agent/prompts.hpp"

namespace galley::agent {
namespace {

using policy::Mode;

/// A sub-agent follows its session's mode, but offers no review and switches nothing.
void follow_session(const AgentContext& context) {
  context.conversation.pin_note("mode", policy::is_read_only(context.mode())
                                            ? "The workspace is read-only."
                                            : "You may change the workspace.");
  // What the user has rejected or refused holds for a sub-agent too.
  const auto notes = context.session_conversation.read(&conversation::History::pinned_notes);
  context.conversation.unpin_if([&](std::int64_t reversal) {
    return std::ranges::count(notes, reversal, &conversation::PinnedNote::reversal) == 0;
  });
  for (const auto& [key, text, reversal] : notes) {
    if (key.empty()) context.conversation.pin_note(text, text, reversal);
  }
}

void review_and_start_landing(const AgentContext& context, const Turn& turn) {
  if (start_automatic_landing(context) != LandingStart::changes_wait) return;
  offer_review(context, turn, true);
  if (start_automatic_landing(context) != LandingStart::changes_wait) return;
  if (context.settings.mode() != Mode::bypass) return;
  const Mode reviewed = context.settings.get().reviewed_mode;
  turn.frontend.on_notice(
      fmt::format("Staying in {} mode, since changes still wait for your review.",
                  policy::info_of(reviewed).id));
  switch_mode(context.settings, turn.frontend, reviewed);
}

}  // namespace

void switch_mode(Settings& settings, frontend::Frontend& frontend, Mode mode) {
  if (settings.set_mode(mode)) frontend.emit(frontend::SettingsChanged{mode});
}

Mode adopt_mode(const AgentContext& context, const Turn& turn) {
  if (context.is_subagent()) {
    follow_session(context);
    return context.mode();
  }
  if (context.settings.is_side_chat()) {
    context.conversation.pin_note("mode", side_chat_instructions);
    return Mode::review;
  }
  start_servers(context);
  const Mode mode = enforce_mode(context, turn);
  context.conversation.pin_note("mode", std::string(mode_instructions(mode)));
  return mode;
}

Mode enforce_mode(const AgentContext& context, const Turn& turn) {
  if (context.settings.is_side_chat()) return Mode::review;
  const Settings::Values settings = context.settings.get();
  if (policy::access_in(settings.mode, settings.categories) == sandbox::Access::read_only &&
      context.runtime.jobs().stop_all(sandbox::Access::read_write) > 0) {
    context.conversation.tell_model(
        "Your background commands were stopped, since they could write.");
  }
  if (policy::lands_at_once(settings.mode, settings.categories) && !settings.automatic_since &&
      !settings.holds_all_changes)
    review_and_start_landing(context, turn);
  return context.mode();
}

LandingStart start_automatic_landing(const AgentContext& context) {
  const workspace::LockedWorkspace locked = context.workspace.lock();
  changes::Draft& draft = locked.draft();
  if (draft.is_command_running()) return LandingStart::command_runs;
  draft.sync();
  if (draft.has_new_changes_to_review()) return LandingStart::changes_wait;
  // The time is that of the sync, since new output is dated by the sync before it.
  context.settings.update(
      [&](Settings::Values& values) { values.automatic_since = draft.last_sync(); });
  return LandingStart::started;
}

bool offer_review(const AgentContext& context, const Turn& turn, bool blocks_work) {
  context.workspace.refresh();
  show_notices(context, turn.frontend);
  if (!context.workspace.has_changes_to_review()) return false;
  wait_for_language_servers(context, turn.stop);
  show_errors_outside_changes(context, turn.frontend);
  review::LocalReview review(context.workspace, context.conversation);
  turn.frontend.ask(frontend::ReviewQuestion{review, blocks_work}, turn.stop);
  return review.has_notes();
}

}  // namespace galley::agent
