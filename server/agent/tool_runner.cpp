#include "agent/tool_runner.hpp"

#include "agent/approvals/command_questions.hpp"
#include "agent/approvals/ssh_servers.hpp"
#include "agent/language_servers.hpp"
#include "agent/model_question.hpp"
#include "agent/modes.hpp"
#include "agent/prompts.hpp"
#include "base/text.hpp"
#include "conversation/event_masking.hpp"
#include "frontend/copy_progress.hpp"
#include "secrets/files.hpp"
#include "tools/mcp_tools.hpp"
#include "tools/patch/shell_patch.hpp"

namespace galley::agent {

using frontend::Call;
using policy::Act;

namespace {

/// Only the file tools can put a mask's value back, so any other would use or store the mask.
void refuse_masks_in(std::string_view text) {
  const std::vector<std::string_view> masks = secrets::masks_in(text);
  if (masks.empty()) return;
  throw Error(
      "Not run: {} is a mask, not the secret itself. Have the command read the variable or the "
      "file that holds it. To change that file, use a file tool, which keeps the real value.",
      masks.front());
}

}  // namespace

ToolRunner::ToolRunner(const AgentContext& context, tools::ToolContext& tools,
                       ChangeRecorder& recorder, const Turn& turn)
    : context_(context),
      tools_(tools),
      recorder_(recorder),
      turn_(turn),
      approvals_(context, turn),
      hooks_(context, tools, recorder, approvals_, turn) {}

tools::Result ToolRunner::run(const model::ToolCall& written, const std::stop_token& stop) {
  begin_call();
  const model::ToolCall request = tools::as_patch_call(written).value_or(written);
  Call call{random_id(), request.name, request.arguments, {}, context_.subagent_name};
  tools::Result result = tools::result_or_failure([&] { return attempt(call, request, stop); });
  secrets::KnownSecrets& known = context_.conversation.secrets();
  known.add(secrets::secrets_in_diff(result.text));
  conversation::mask_result(result, *known.masker());
  result = record(call, std::move(result));
  turn_.frontend.emit(frontend::CallFinished{call, result});
  // While another agent's command runs, a refused host is probably that command's to report, unless
  // this one has failed.
  const bool is_failed_command = result.failed && call.card.kind == tools::Kind::execute;
  if (is_failed_command || !context_.workspace.is_command_running())
    approvals_.report_refusals(was_lease_shared_);
  return result;
}

void ToolRunner::begin_call() {
  was_lease_shared_ = false;
  context_.workspace.refresh_reported();
  mode_ = adopt_mode(context_, turn_);
  tell_ssh_servers(context_);
  language_servers(context_);
}

tools::Result ToolRunner::attempt(Call& call, const model::ToolCall& request,
                                  const std::stop_token& stop) {
  const tools::Action action = prepare(call, request, stop);
  const Act act = action.request.act;
  if (act == Act::execute) refuse_masks_in(action.request.subject);
  if (act == Act::call_mcp) refuse_masks_in(request.arguments);
  const bool needs_lease = can_write_draft() && (act == Act::write || act == Act::execute ||
                                                 action.request.mcp.may_write_draft);
  const bool is_alone = needs_lease && policy::needs_draft_alone(action.request, context_.mode());

  std::optional<workspace::WriteLease> lease;
  if (needs_lease) {
    using Sharing = StoppableMutex::Sharing;
    lease.emplace(context_.runtime.write_leases(), is_alone ? Sharing::exclusive : Sharing::shared,
                  stop);
    if (lease->had_to_wait()) begin_call();
  }
  HookedCall hooked{action.parts, stop, needs_lease};
  if (hooked.parts.empty()) hooked.parts.push_back({action.request, request});
  tools::Result result = perform(call, action, authorize(call, action, hooked), hooked);
  was_lease_shared_ = lease && lease->has_overlapped();
  // Other agents need not wait for the language servers too.
  lease.reset();
  if (needs_lease) context_.runtime.languages().wait(stop);
  if (const std::string errors = take_new_errors(context_); !errors.empty())
    result.text += "\n" + errors;
  return result;
}

/// Parses the call and resolves its paths, doing nothing yet. The user is shown it either way.
tools::Action ToolRunner::prepare(Call& call, const model::ToolCall& request,
                                  const std::stop_token& stop) {
  tools::Action action;
  tools_.authorize = [this](const tools::Step& step) { approvals_.authorize(step); };
  tools_.stop = stop;
  try {
    context_.workspace.prepare(frontend::copy_progress(turn_.frontend, stop));
    context_.workspace.read_buffers();
    context_.workspace.secrets().refresh();
    action = tools::is_mcp_call(request) ? tools::prepare_mcp_call(request, tools_)
                                         : tools::prepare(request, tools_);
  } catch (const std::exception&) {
    call.card.title = shorten(request.name, 64);
    turn_.frontend.emit(frontend::CallProposed{call});
    throw;
  }
  call.card = action.card;
  turn_.frontend.emit(frontend::CallProposed{call});
  return action;
}

/// Throws what to tell the model, unless the call may run.
policy::Decision ToolRunner::authorize(const Call& call, const tools::Action& action,
                                       const HookedCall& hooked) {
  // A call that is refused anyway must not cause a question or a review first.
  const policy::Decision first = approvals_.decide(action);
  if (first.verdict == policy::Verdict::refuse) throw Error("{}", first.reason);
  const size_t asked_before = approvals_.questions_asked();
  hooks_.before_tool(hooked);
  for (const tools::Step& step : action.prerequisites) {
    approvals_.authorize(step);
  }
  if (action.request.pushes()) {
    offer_review_before_push();
  } else if (action.request.leaves_sandbox()) {
    require_nothing_waiting();
  }
  const policy::Decision decision = approvals_.authorize(call, action);
  if (approvals_.questions_asked() == asked_before) return decision;
  // The user may have saved or typed while they were being asked.
  context_.workspace.refresh();
  context_.workspace.read_buffers();
  return decision;
}

void ToolRunner::offer_review_before_push() {
  if (!context_.workspace.has_changes_to_review()) return;
  turn_.frontend.on_notice("It wants to push, so its commits need your review first.");
  offer_review(context_, turn_, true);
}

void ToolRunner::require_nothing_waiting() {
  if (!context_.is_subagent() && context_.workspace.has_changes_to_review()) {
    turn_.frontend.on_notice(
        "It wants to run on your real files, so the changes that wait come first.");
    offer_review(context_, turn_, true);
  }
  if (!context_.workspace.has_changes_to_review()) return;
  throw Error(
      "Not run: outside the sandbox it would act on the real files, which lack the changes that "
      "still wait for the user's review.");
}

/// The action runs with the workspace unlocked, so that the user can review during any call.
tools::Result ToolRunner::perform(const Call& call, const tools::Action& action,
                                  const policy::Decision& decision, const HookedCall& hooked) {
  const std::stop_token& stop = hooked.stop;
  const tools::Grant grant = grant_for(call, decision, stop);
  turn_.frontend.emit(frontend::CallStarted{call});
  const bool may_write =
      decision.access != sandbox::Access::read_only || action.request.mcp.may_write_draft;
  const bool is_recording = may_write && can_write_draft();
  const bool may_change = can_write_draft() && policy::may_change_files(action.request.act);
  if (may_change) recorder_.begin_calls();
  if (is_recording) recorder_.begin_command();
  tools::Result result = tools::result_or_failure([&] {
    find_secrets_for(action.request.act);
    return run_with_questions(context_, approvals_, call, action, grant);
  });
  if (may_change) recorder_.end_call(call, result.edits);
  if (!result.failed) hooks_.after_tool(hooked, result, is_recording);
  if (may_change) recorder_.record_and_land({.was_stopped = stop.stop_requested()}, turn_.frontend);
  if (policy::may_change_files(action.request.act)) context_.workspace.secrets().refresh();

  const auto may_read = [&](const std::string& path) { return grant.may_show(Act::read, path); };
  std::vector<std::string> paths = {call.card.path};
  for (const tools::CallPart& part : action.parts) {
    if (part.request.subject != call.card.path) paths.push_back(part.request.subject);
  }
  for (const std::string& path : paths) {
    for (const auto& [folder, text] : nested_instructions(context_.workspace, path, may_read)) {
      context_.conversation.pin_note(folder, text);
    }
  }
  return result;
}

/// The file tools know which files they show. A command or an MCP server can show any.
void ToolRunner::find_secrets_for(Act act) {
  if (act != Act::execute && act != Act::call_mcp) return;
  workspace::ProjectSecrets& secrets = context_.workspace.secrets();
  const sandbox::Reach reach = context_.runtime.sandbox().rules().reach;
  secrets.add_readable(reach.readable);
  secrets.add_readable(reach.writable);
  secrets.refresh_for_command();
}

tools::Grant ToolRunner::grant_for(const Call& call, const policy::Decision& decision,
                                   const std::stop_token& stop) {
  const auto may_show = [situation = context_.situation(context_.mode()),
                         answered = decision.reason](Act act, const std::string& path) {
    const policy::Decision found = policy::decide({act, path}, situation);
    if (found.verdict != policy::Verdict::ask) return found.verdict == policy::Verdict::allow;
    // A name alone is not worth a question, and the user may just have said yes to this very one.
    return act == Act::list || found.reason == answered;
  };
  const auto show_output = [this, &call](std::string_view bytes) {
    turn_.frontend.emit(frontend::CallOutput{call, bytes});
  };
  return {.access = decision.access,
          .output = show_output,
          .stop = stop,
          .may_show = may_show,
          .authorize = [this](const tools::Step& step) { approvals_.authorize(step); },
          .ask_user =
              [this, &call, stop](const std::string& text, const auto& choices) {
                return ask_for_model(context_, turn_.frontend, {call, text, choices}, stop);
              },
          .ssh_servers = decision.ssh_servers};
}

/// Stores the call with the session. A sub-agent's to-do list and what it has read stay its own.
tools::Result ToolRunner::record(const Call& call, tools::Result result) {
  if (context_.is_subagent() && result.todos) return result;
  const auto seen_at = [this](const std::string& path) {
    const auto seen = tools_.seen.find(path);
    return context_.is_subagent() || seen == tools_.seen.end() ? std::string() : seen->second;
  };
  conversation::Called called{call.tool, call.labelled_card(), std::move(result),
                              seen_at(call.card.path)};
  for (const tools::Edit& edit : called.result.edits) {
    if (edit.path != call.card.path && !seen_at(edit.path).empty())
      called.further_seen[edit.path] = seen_at(edit.path);
  }
  return context_.session_conversation.add_call(std::move(called));
}

void ToolRunner::catch_up() {
  if (context_.is_subagent() || context_.workspace.is_command_running()) return;
  approvals_.report_refusals();
  if (can_write_draft() && !context_.is_visitor) recorder_.check_for_masks();
  if (context_.settings.get().automatic_since) recorder_.record_and_land({}, turn_.frontend);
}

bool ToolRunner::run_turn_end_hooks(const std::stop_token& stop) {
  try {
    return hooks_.at_turn_end(stop);
  } catch (const std::runtime_error& failure) {
    // The review must still follow.
    if (!stop.stop_requested())
      turn_.frontend.on_notice(
          fmt::format("The hooks at the turn's end failed: {}", failure.what()));
    return false;
  }
}

bool ToolRunner::can_write_draft() const {
  return !context_.settings.is_side_chat() && !context_.fixed_mode;
}

}  // namespace galley::agent
