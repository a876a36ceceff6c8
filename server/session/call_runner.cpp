#include "session/call_runner.hpp"

#include "base/text.hpp"
#include "session/aftermath.hpp"
#include "session/modes.hpp"
#include "session/preparation.hpp"
#include "session/prompts.hpp"
#include "tools/mcp_tools.hpp"

namespace galley::session {
namespace {

using policy::Act;

constexpr size_t recorded_part = 1000;

}  // namespace

CallRunner::CallRunner(State& state, Frontend& frontend, const std::stop_token& stop)
    : state_(state),
      draft_(state.workspace.draft()),
      frontend_(frontend),
      stop_(stop),
      gate_(state, frontend, stop),
      mode_(state.shared->mode),
      chosen_mode_(mode_) {}

void CallRunner::begin_call() {
  call_began_ = changes::now();
  state_.sync();
  const bool wants_bypass = state_.shared->mode == policy::Mode::bypass;
  mode_ = settle_mode(state_, frontend_, stop_);
  chosen_mode_ =
      wants_bypass && state_.shared->mode == policy::Mode::bypass ? policy::Mode::bypass : mode_;
}

tools::Result CallRunner::run(const model::ToolCall& request, const std::stop_token& stop_work) {
  begin_call();
  Call call{.id = random_id(), .tool = request.name, .arguments = request.arguments};
  tools::Result result = tools::catching([&] { return attempt(call, request, stop_work); });
  frontend_.on_call_finished(call, result);
  record_call(state_, call, result);
  // They would be those of another agent's command.
  if (!state_.workspace.is_floor_taken())
    gate_.report_refusals(result.failed && call.card.kind == tools::Kind::execute);
  for (const auto& [path, text] : nested_instructions(state_.bench, call.card.path)) {
    state_.conversation.tell_for_good(path, text);
  }
  return result;
}

void CallRunner::catch_up() {
  if (state_.workspace.is_floor_taken()) return;
  gate_.report_refusals(false);
  state_.shared->heed_choice();
  if (state_.shared->landing_since) settle({}, false);
}

tools::Result CallRunner::attempt(Call& call, const model::ToolCall& request,
                                  const std::stop_token& stop) {
  tools::Action action;
  try {
    prepare_draft(state_.workspace, frontend_, stop);
    state_.look_at_buffers();
    action = tools::is_mcp_call(request)
                 ? tools::prepare_mcp_call(request, state_.workspace.servers())
                 : tools::prepare(request, state_.bench);
  } catch (const std::exception&) {
    call.card.title = shorten(request.name, 64);
    frontend_.on_call(call);
    throw;
  }
  call.card = action.card;
  frontend_.on_call(call);

  std::optional<Workspace::Floor> floor;
  if (needs_floor(action.request)) {
    const bool has_to_wait = state_.workspace.is_floor_taken();
    floor.emplace(state_.workspace, stop);
    if (has_to_wait) begin_call();
  }
  policy::Situation situation = gate_.situation(mode_);
  situation.servers_write = state_.workspace.servers().any_writes();
  const policy::Decision decision = policy::decide(action.request, situation);
  if (auto refusal = clear(call, action, decision))
    return {.text = *std::move(refusal), .failed = true};
  if (decision.access == sandbox::Access::files_and_git) draft_.prepare_for_git();
  frontend_.on_call_running(call);
  tools::Result result = perform(action, grant_for(call, decision, stop));
  if (floor) settle(decision, stop.stop_requested());
  return result;
}

/// Commands that can only read may run side by side.
bool CallRunner::needs_floor(const policy::Request& request) const {
  if (!policy::may_change_files(request.act) || state_.record.is_side_chat) return false;
  return !state_.fixed_mode || request.in_background || request.act == Act::attend;
}

/// Returns what to tell the model, unless the call may run.
std::optional<std::string> CallRunner::clear(const Call& call, const tools::Action& action,
                                             const policy::Decision& decision) {
  if (decision.verdict != policy::Verdict::ask) return gate_.pass(call, action, decision);
  const auto is_held_up = [&] {
    return action.request.leaves_sandbox() && draft_.has_changes_to_review();
  };
  if (is_held_up() && state_.parent == nullptr) {
    frontend_.on_notice("It wants to run on your real files, so the changes that wait come first.");
    hold_review(state_, frontend_, stop_, true);
  }
  if (is_held_up()) {
    return "Not run: outside the sandbox it would act on the real files, which lack the changes "
           "that still wait for the user's review.";
  }
  auto refusal = gate_.pass(call, action, decision);
  state_.sync();
  if (!refusal) state_.look_at_buffers();
  return refusal;
}

tools::Result CallRunner::perform(const tools::Action& action, const tools::Grant& grant) {
  const auto run = [&] { return action.run(grant); };
  const Act act = action.request.act;
  const bool is_slow = act == Act::execute || act == Act::attend || act == Act::fetch ||
                       act == Act::call_mcp || act == Act::wait;
  if (!is_slow) return tools::catching(run);
  const bool writes = grant.access != sandbox::Access::read_only;
  if (writes) state_.workspace.running_access = grant.access;
  const bool may_change_draft = writes || action.request.mcp.may_write_draft;
  if (may_change_draft) draft_.begin_command();
  tools::Result result = [&] {
    const Unlocked unlocked(state_);
    return tools::catching(run);
  }();
  if (may_change_draft) draft_.end_command();
  if (writes) state_.workspace.running_access = sandbox::Access::read_only;
  return result;
}

tools::Grant CallRunner::grant_for(const Call& call, const policy::Decision& decision,
                                   const std::stop_token& stop) {
  const auto may_show = [situation = gate_.situation(mode_), answered = decision.reason](
                            Act act, const std::string& path) {
    const policy::Decision found = policy::decide({act, path}, situation);
    if (found.verdict != policy::Verdict::ask) return found.verdict == policy::Verdict::allow;
    // A name alone is not worth a question, and the user may just have said yes to this very one.
    return act == Act::list || found.reason == answered;
  };
  const auto authorize = [this](const tools::Card& card, const policy::Request& request) {
    const std::lock_guard lock(draft_.mutex());
    return gate_.pass_step(card, request);
  };
  return {
      .access = decision.access,
      .output = [this, &call](std::string_view bytes) { frontend_.on_call_output(call, bytes); },
      .stop = stop,
      .may_show = may_show,
      .authorize = authorize};
}

void CallRunner::settle(const policy::Decision& decision, bool was_stopped) {
  // The user may have changed their mind while the call ran, and a stopped command is half done.
  const bool may_land = state_.shared->mode == chosen_mode_ && !was_stopped;
  if (!may_land || !policy::lands_at_once(mode_, state_.shared->categories))
    state_.shared->landing_since.reset();
  Aftermath aftermath{.with_git_data = decision.access == sandbox::Access::files_and_git};
  if (const auto since = state_.shared->landing_since) {
    aftermath.landing = {.since = *since};
  } else if (may_land && decision.lands_as_git) {
    aftermath.landing = {.since = call_began_, .with_output = false};
  }
  settle_changes(state_, frontend_, aftermath);
}

void record_call(State& state, const Call& call, tools::Result result) {
  process::BoundedOutput ends(recorded_part);
  if (result.failed || call.card.kind == tools::Kind::execute) ends.append(result.text);
  result.text = ends.text();
  result.edit.reset();
  if (state.parent != nullptr) {
    const Call named{.card = call.card, .agent = state.name};
    if (!result.todos)
      state.parent->conversation.add(
          conversation::Called{call.tool, named.labelled_card(), std::move(result)});
    return;
  }
  const auto seen = state.bench.seen.find(call.card.path);
  state.conversation.add(conversation::Called{call.tool, call.card, std::move(result),
                                              seen != state.bench.seen.end() ? seen->second : ""});
}

}  // namespace galley::session
