#include "session/lone_command.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "session/aftermath.hpp"
#include "session/gate.hpp"
#include "session/preparation.hpp"

namespace galley::session {
namespace {

using sandbox::Access;

/// Returns the access that the command gets.
Access authorize(State& state, Frontend& frontend, Gate& gate, const tools::Action& action) {
  // The user has typed it, so it asks only where `bypass` would.
  policy::Decision decision = policy::decide(
      action.request,
      gate.situation(state.restraint.empty() ? policy::Mode::bypass : policy::Mode::review));
  // The rest is advice for a model, or says what `bypass` would do with the changes.
  decision.reason = decision.reason.substr(0, decision.reason.find('\n'));
  if (state.shared->mode != policy::Mode::bypass)
    decision.access = std::min(decision.access, Access::files);
  const Call call{.id = random_id(), .card = action.card};
  if (decision.verdict == policy::Verdict::ask) frontend.on_call(call);
  if (gate.pass(call, action, decision))
    throw Error("the command was not run. {}", decision.reason);
  return decision.access;
}

}  // namespace

int run_lone_command(State& state, const std::vector<std::string>& words, Frontend& frontend,
                     const std::stop_token& stop) {
  Workspace& workspace = state.workspace;
  const std::string line = policy::quote_words(words);
  const std::string& folder = workspace.jail().roots().front();
  Gate gate(state, frontend, stop);
  const Access access = authorize(
      state, frontend, gate, {{tools::Kind::execute, line, folder}, {policy::Act::execute, line}});

  prepare_draft(workspace, frontend, stop);
  workspace.draft().sync();
  if (access == Access::files_and_git) workspace.draft().prepare_for_git();
  const sandbox::Outcome outcome = workspace.sandbox().run(
      {.arguments = words,
       .folder = folder,
       .access = access,
       .timeout = {},
       .inherits_stdio = true},
      [](std::string_view) {}, stop);
  gate.report_refusals(false);
  if (outcome.left_processes)
    frontend.on_notice("The processes that it left running were stopped.");
  if (workspace.is_temporary()) return outcome.status;

  for (const sandbox::Place& place : workspace.draft().sync()) {
    frontend.on_notice(
        fmt::format("The change to {} was dropped: that part of git's data never lands.",
                    workspace.jail().display(place)));
  }
  // Otherwise it would hide an earlier session from `galley diff` and `undo`.
  state.record.is_minor = workspace.draft().is_empty();
  if (!state.record.is_minor || !state.shared->refused_hosts.empty()) state.keep(line);
  if (state.record.is_minor) return outcome.status;
  state.conversation.tell("The user ran this command: " + line);
  Aftermath aftermath{.with_git_data = true};
  if (state.shared->mode == policy::Mode::bypass && !stop.stop_requested())
    aftermath.landing.emplace();
  if (!settle_changes(state, frontend, aftermath))
    throw Error("the command's changes have not landed.");
  return outcome.status;
}

}  // namespace galley::session
