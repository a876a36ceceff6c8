#include "session/modes.hpp"

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "session/documents.hpp"
#include "session/mcp_servers.hpp"
#include "session/prompts.hpp"

namespace galley::session {

using policy::Mode;

void switch_mode(State& state, Frontend& frontend, Mode mode) {
  if (state.shared->mode.exchange(mode) != mode) frontend.on_mode(mode);
}

namespace {

/// A sub-agent follows its session's mode, but holds no review and switches nothing.
Mode follow_mode(State& state) {
  const Mode mode = state.fixed_mode.value_or(state.shared->mode);
  state.conversation.tell_for_good("mode", policy::is_read_only(mode)
                                               ? "The workspace is read-only."
                                               : "You may change the workspace.");
  for (const conversation::Memo& memo : state.parent->conversation.history().memos) {
    // What the user has rejected or refused holds for it too.
    if (memo.key.empty()) state.conversation.tell_for_good(memo.text, memo.text);
  }
  return mode == Mode::bypass && !state.shared->landing_since ? Mode::ask : mode;
}

/// A sub-agent's, whose changes are not known until it ends.
bool is_command_running(const State& state) {
  return state.workspace.running_access != sandbox::Access::read_only;
}

void start_landing(State& state, Frontend& frontend, const std::stop_token& stop) {
  if (is_command_running(state)) return;
  hold_review(state, frontend, stop, true);
  if (is_command_running(state) || state.workspace.draft().has_changes_to_review()) return;
  // Not the present, since new output is dated by the sync before it.
  state.shared->landing_since = state.workspace.draft().last_sync();
}

}  // namespace

Mode settle_mode(State& state, Frontend& frontend, const std::stop_token& stop) {
  if (state.parent != nullptr) return follow_mode(state);
  if (state.record.is_side_chat) {
    state.conversation.tell_for_good("mode", side_chat_instructions);
    return Mode::review;
  }
  Mode mode = state.shared->mode;
  const policy::Categories categories = state.shared->categories;
  const sandbox::Access access = policy::access_in(mode, categories);
  start_servers(state);
  state.shared->heed_choice();
  if (access == sandbox::Access::read_only &&
      state.bench.jobs.stop_all(sandbox::Access::files) > 0) {
    state.conversation.tell("Your background commands were stopped, since they could write.");
  }
  if (!policy::lands_at_once(mode, categories)) {
    state.shared->landing_since.reset();
  } else if (!state.shared->landing_since) {
    start_landing(state, frontend, stop);
  }
  if (mode == Mode::bypass && !state.shared->landing_since) {
    mode = Mode::ask;
    if (!is_command_running(state)) {
      frontend.on_notice("Staying in ask mode, since changes still wait for your review.");
      switch_mode(state, frontend, mode);
    }
  }
  state.conversation.tell_for_good("mode", std::string(mode_instructions(mode)));
  return mode;
}

bool hold_review(State& state, Frontend& frontend, const std::stop_token& stop,
                 bool holds_up_work) {
  changes::Draft& draft = state.workspace.draft();
  state.sync();
  const bool is_git_at_work = state.workspace.running_access == sandbox::Access::files_and_git;
  if (is_git_at_work || !draft.has_changes_to_review()) return false;
  Review review(draft, state.workspace.jail(), state.conversation);
  review.holds_up_work = holds_up_work;
  wait_for_user(state, [&] { frontend.review(review, stop); });
  return has_notes(review);
}

bool hold_plan_approval(State& state, Frontend& frontend, const std::stop_token& stop) {
  const model::Message last = state.conversation.history().messages.back();
  if (last.role != model::Role::assistant) return false;
  const std::string path = write_document(state, "plan.md", std::string(trim(last.text)) + "\n");
  const PlanAnswer answer =
      wait_for_user(state, [&] { return frontend.approve_plan(last.text, path, stop); });
  if (!answer.mode && answer.note.empty()) return false;

  const std::string plan(
      trim(without_bom(decode_text(config::read_file(path).value_or(last.text)))));
  if (plan != trim(last.text))
    state.conversation.tell("The user has edited your plan. It now reads:\n\n" + plan + "\n");
  if (!answer.mode) {
    state.conversation.tell("The user has not approved your plan, and says: " + answer.note);
    return true;
  }
  switch_mode(state, frontend, *answer.mode);
  state.conversation.tell("The user approved the plan. Carry it out.");
  state.conversation.add(conversation::Memo{"plan", "The user approved this plan:\n" + plan});
  return true;
}

}  // namespace galley::session
