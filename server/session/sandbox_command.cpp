#include "session/sandbox_command.hpp"

#include <algorithm>

#include "agent/approvals/approvals.hpp"
#include "agent/approvals/ssh_servers.hpp"
#include "agent/change_recorder.hpp"
#include "agent/modes.hpp"
#include "base/text.hpp"
#include "frontend/copy_progress.hpp"
#include "session/environment.hpp"

namespace galley::session {

sandbox::Access authorize_command(const agent::AgentContext& context, const std::string& line,
                                  const agent::Turn& turn) {
  using policy::Mode;
  const tools::Action action{{tools::Kind::execute, line, context.workspace.jail().roots().front()},
                             {policy::Act::execute, line}};
  // The user has typed it, so it asks only where `bypass` would.
  const Mode mode = context.settings.read_only_reason().empty() ? Mode::bypass : Mode::review;
  policy::Decision decision = policy::decide(action.request, context.situation(mode));
  // The further lines are advice for a model, or say what `bypass` would do with the changes.
  decision.reason = std::string(first_line_of(decision.reason));
  bool is_refused = decision.verdict == policy::Verdict::refuse;
  if (decision.verdict == policy::Verdict::ask) {
    const frontend::Call call{.id = random_id(), .card = action.card};
    turn.frontend.emit(frontend::CallProposed{call});
    is_refused = agent::Approvals(context, turn).ask(call, action, decision).has_value();
  }
  if (is_refused) throw Error("the command was not run. {}", decision.reason);
  return decision.access;
}

void report_dropped_git_data(const agent::AgentContext& context,
                             const std::vector<sandbox::Place>& dropped, const agent::Turn& turn) {
  for (const sandbox::Place& place : dropped) {
    turn.frontend.on_notice(
        fmt::format("The change to {} was dropped: that part of git's data never lands.",
                    context.workspace.jail().display(place)));
  }
}

namespace {

/// Returns the unsafe git data that was dropped.
std::vector<sandbox::Place> end_command(workspace::Workspace& workspace) {
  const workspace::LockedWorkspace locked = workspace.lock();
  locked.draft().end_command();
  return locked.draft().sync();
}

}  // namespace

int run_sandbox_command(const agent::AgentContext& context, SavedSession& saved,
                        const std::vector<std::string>& words, const agent::Turn& turn) {
  workspace::Workspace& workspace = context.workspace;
  const std::string line = policy::quote_words(words);
  const sandbox::Command command{.arguments = words,
                                 .folder = workspace.jail().roots().front(),
                                 .access = authorize_command(context, line, turn),
                                 .timeout = {},
                                 .inherits_stdio = true,
                                 .ssh_servers = agent::usable_ssh_servers(context)};
  workspace.prepare(frontend::copy_progress(turn.frontend, turn.stop));
  if (context.settings.mode() == policy::Mode::bypass) {
    agent::start_automatic_landing(context);
  } else {
    workspace.refresh();
  }
  prepare_environment(context, turn);
  workspace.lock().draft().begin_command();
  const sandbox::Outcome outcome =
      context.runtime.environment().run(command, [](std::string_view) {}, turn.stop);
  agent::Approvals(context, turn).report_refusals();
  if (outcome.left_processes)
    turn.frontend.on_notice("The processes that it left running were stopped.");
  if (context.runtime.is_temporary()) return outcome.status;

  report_dropped_git_data(context, end_command(workspace), turn);
  // A command that changed nothing must not hide an earlier session from `galley diff` and `undo`.
  const bool has_changed_nothing = workspace.lock().draft().is_empty();
  saved.set_minor(has_changed_nothing);
  if (!has_changed_nothing || !context.settings.get().refused_hosts.empty()) saved.save(line);
  if (has_changed_nothing) return outcome.status;
  context.conversation.tell_model("The user ran this command: " + line);
  const agent::LandingRequest landing{.was_stopped = turn.stop.stop_requested()};
  if (!agent::ChangeRecorder(context).record_and_land(landing, turn.frontend))
    throw Error("the command's changes have not landed.");
  return outcome.status;
}

}  // namespace galley::session
