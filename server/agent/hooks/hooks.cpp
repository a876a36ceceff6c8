#include "agent/hooks/hooks.hpp"

#include <algorithm>

#include "agent/hooks/edited_files.hpp"
#include "base/text.hpp"
#include "frontend/copy_progress.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::agent {
namespace {

using config::HookEvent;
using HookOutcome = HookResult::Kind;

constexpr size_t send_back_limit = 3;

/// Empty unless the call is a file tool's.
std::string file_of(const policy::Request& request) {
  using enum policy::Act;
  const policy::Act act = request.act;
  return act == read || act == write || act == list || act == search ? request.subject : "";
}

bool applies_to(const config::Hook& hook, const policy::Request& request,
                const policy::Anchors& anchors) {
  // One project's formatter must leave the files of another root alone.
  const std::string file = file_of(request);
  if (!hook.project.empty() && !file.empty() && !sandbox::is_within(file, hook.project))
    return false;
  return hook.match.empty() || std::ranges::any_of(hook.match, [&](const policy::Rule& rule) {
           return match(rule, request, anchors) != policy::Match::no;
         });
}

/// The output starts on the same line, since a card may show no other.
std::string with_output(std::string_view sentence, const HookResult& result) {
  return result.text.empty() ? fmt::format("{}.", sentence)
                             : fmt::format("{}: {}", sentence, result.text);
}

tools::Result result_for_card(const config::Hook& hook, const HookResult& result) {
  switch (result.kind) {
    case HookOutcome::objected:
      return {.text = with_output("It objects", result), .failed = true};
    case HookOutcome::failed:
      return {.text = fmt::format("The hook ({}) failed: {}", hook.origin, result.text),
              .failed = true};
    case HookOutcome::stopped:
      return {.text = "It was stopped.", .failed = true};
    case HookOutcome::passed:
      break;
  }
  return {.summary = "passed"};
}

}  // namespace

Hooks::List Hooks::hooks_for(HookEvent event, const policy::Request* request) const {
  List hooks = context_.runtime.config()->hooks;
  const policy::Anchors anchors{context_.workspace.jail().roots(), context_.runtime.user().home};
  std::erase_if(hooks, [&](const config::Hook& hook) {
    return hook.event != event || (request != nullptr && !applies_to(hook, *request, anchors));
  });
  return hooks;
}

/// A hook runs once for each file of a patch, as it would for an edit of that file alone.
std::vector<Hooks::Match> Hooks::matches_for(HookEvent event, const HookedCall& call) const {
  std::vector<Match> matches;
  for (const tools::CallPart& part : call.parts) {
    for (config::Hook& hook : hooks_for(event, &part.request)) {
      matches.push_back({std::move(hook), &part.call, file_of(part.request)});
    }
  }
  return matches;
}

/// Does what comes before and after a command, around all the hooks of one event.
void Hooks::in_draft(bool has_lease, bool is_recording, const std::stop_token& stop,
                     const std::function<void(sandbox::Access)>& work) {
  const sandbox::Access access =
      policy::access_in(context_.mode(), context_.settings.get().categories);
  const bool writes = access != sandbox::Access::read_only;
  std::optional<workspace::WriteLease> lease;
  if (writes && !has_lease)
    lease.emplace(context_.runtime.write_leases(), StoppableMutex::Sharing::shared, stop);
  const sandbox::Reach reach = context_.runtime.sandbox().rules().reach;
  context_.workspace.secrets().add_readable(reach.readable);
  context_.workspace.secrets().add_readable(reach.writable);
  context_.workspace.secrets().refresh_for_command();
  EditedFiles edited(tools_, writes ? edited_ : std::set<std::string>());
  if (writes && !is_recording) recorder_.begin_command();
  const tools::Result ran = tools::result_or_failure([&] {
    work(access);
    return tools::Result();
  });
  if (writes) recorder_.record_and_land({.was_stopped = stop.stop_requested()}, turn_.frontend);
  if (ran.failed) throw Error("{}", ran.text);
  context_.workspace.secrets().refresh();
  if (std::string changes = edited.describe_changes(); !changes.empty())
    context_.conversation.tell_model(std::move(changes));
}

HookResult Hooks::run(const config::Hook& hook, const HookInput& input, sandbox::Access access,
                      const std::stop_token& stop) {
  if (stop.stop_requested() || approvals_.was_stopped()) return {HookOutcome::stopped};
  // A hook may run a script that the agent has edited, so with no sandbox it asks like a command.
  if (context_.runtime.setup().protection() != policy::Protection::sandbox) {
    try {
      approvals_.authorize({{tools::Kind::execute, hook.command, folder_of_hook(context_, hook)},
                            {policy::Act::execute, hook.command}});
    } catch (const Error& refusal) {
      return {HookOutcome::failed,
              fmt::format("with no sandbox it needs approval. {}", refusal.what())};
    }
  }
  return run_hook_command(context_, hook, input, access, stop);
}

void Hooks::show(const config::Hook& hook, const HookResult& result, std::string_view objection) {
  if (result.kind == HookOutcome::failed)
    turn_.frontend.on_notice(
        fmt::format("The hook {} ({}) failed: {}", hook.name, hook.origin, result.text));
  if (result.kind == HookOutcome::objected && !objection.empty())
    turn_.frontend.on_notice(
        with_output(fmt::format("The hook {} {}", hook.name, objection), result));
}

void Hooks::before_tool(const HookedCall& call) {
  const std::vector<Match> hooks = matches_for(HookEvent::before_tool, call);
  if (hooks.empty()) return;
  std::string refusal;
  in_draft(call.has_lease, false, call.stop, [&](sandbox::Access access) {
    for (const auto& [hook, tool_call, file] : hooks) {
      const HookResult result = run(hook, {tool_call, file}, access, call.stop);
      show(hook, result, "");
      if (result.kind == HookOutcome::passed) continue;
      // A guard that is broken must not let every call through.
      const char* what =
          result.kind == HookOutcome::objected ? "refuses this call" : "did not finish";
      refusal = with_output(fmt::format("Not run: the user's hook {} {}", hook.name, what), result);
      return;
    }
  });
  if (!refusal.empty()) throw Error("{}", refusal);
}

void Hooks::after_tool(const HookedCall& call, const tools::Result& result, bool is_recording) {
  std::set<std::string> removed;
  for (const tools::CallPart& part : call.parts) {
    const policy::Request& request = part.request;
    if (request.act != policy::Act::write) continue;
    edited_.insert(request.subject);
    const auto edit = std::ranges::find(result.edits, request.subject, &tools::Edit::path);
    if (edit == result.edits.end() || edit->is_removal) removed.insert(request.subject);
  }
  std::vector<Match> hooks = matches_for(HookEvent::after_tool, call);
  // A formatter for some kind of file would fail on one that is gone.
  std::erase_if(hooks, [&](const Match& each) {
    return !each.hook.match.empty() && removed.contains(each.file);
  });
  if (hooks.empty() || call.stop.stop_requested()) return;
  const auto run_all = [&](sandbox::Access access) {
    for (const auto& [hook, tool_call, file] : hooks) {
      const HookResult said = run(hook, {tool_call, file, &result}, access, call.stop);
      show(hook, said, "tells the model");
      if (said.kind != HookOutcome::objected) continue;
      context_.conversation.tell_model(with_output(
          fmt::format("The call has run, and the user's hook {} objects", hook.name), said));
    }
  };
  // The call has done its work, so its result must stand whatever happens here.
  try {
    in_draft(call.has_lease, is_recording, call.stop, run_all);
  } catch (const std::runtime_error& failure) {
    turn_.frontend.on_notice(fmt::format("The hooks after this call failed: {}", failure.what()));
  }
}

/// A `turn_end` hook often runs the tests, so it gets a card that shows what the turn is waiting
/// for.
HookResult Hooks::run_on_card(const config::Hook& hook, sandbox::Access access,
                              const std::stop_token& stop) {
  const frontend::Call call{
      .id = random_id(), .card = {.title = "Hook " + hook.name}, .agent = context_.subagent_name};
  turn_.frontend.emit(frontend::CallProposed{call});
  turn_.frontend.emit(frontend::CallStarted{call});
  HookResult result = run(hook, {.is_repeat = times_sent_back_ > 0}, access, stop);
  const tools::Result shown = result_for_card(hook, result);
  turn_.frontend.emit(frontend::CallFinished{call, shown});
  return result;
}

bool Hooks::at_turn_end(const std::stop_token& stop) {
  // An agent that can change nothing, or a sub-agent that has only looked, has nothing to put
  // right.
  if (is_read_only(context_.mode()) || (context_.is_subagent() && edited_.empty())) return false;
  const List hooks = hooks_for(HookEvent::turn_end, nullptr);
  if (hooks.empty()) return false;
  std::string objections;
  context_.workspace.prepare(frontend::copy_progress(turn_.frontend, stop));
  context_.workspace.refresh();
  in_draft(false, false, stop, [&](sandbox::Access access) {
    for (const config::Hook& hook : hooks) {
      const HookResult result = run_on_card(hook, access, stop);
      if (result.kind != HookOutcome::objected) continue;
      objections += with_output(
          fmt::format("The user's hook {} says that you are not done", hook.name), result);
      objections += '\n';
    }
  });
  if (objections.empty() || stop.stop_requested()) return false;
  if (++times_sent_back_ > send_back_limit) {
    turn_.frontend.on_notice(fmt::format(
        "A hook still objects. The turn ends, since hooks have sent the model back {} times.",
        send_back_limit));
    return false;
  }
  context_.conversation.tell_model(std::move(objections));
  return true;
}

}  // namespace galley::agent
