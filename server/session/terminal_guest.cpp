#include "session/terminal_guest.hpp"

#include <algorithm>

#include "agent/approvals/approvals.hpp"
#include "agent/approvals/ssh_servers.hpp"
#include "agent/change_recorder.hpp"
#include "agent/language_servers.hpp"
#include "agent/modes.hpp"
#include "frontend/copy_progress.hpp"
#include "guest/launch/launch.hpp"
#include "session/environment.hpp"
#include "session/sandbox_command.hpp"

namespace galley::session {
namespace {

sandbox::Access access_for_guest(const agent::AgentContext& context, const std::string& line,
                                 const agent::Turn& turn) {
  const agent::Settings::Values settings = context.settings.get();
  return std::min(authorize_command(context, line, turn),
                  policy::access_in(settings.mode, settings.categories));
}

void prepare_draft_for_guest(const agent::AgentContext& context, const agent::Turn& turn) {
  context.workspace.prepare(frontend::copy_progress(turn.frontend, turn.stop));
  context.workspace.refresh_thoroughly();
  // Language servers check the draft whenever another terminal or an editor looks at it.
  agent::language_servers(context);
  if (context.settings.mode() != policy::Mode::bypass) return;
  if (agent::start_automatic_landing(context) != agent::LandingStart::started)
    turn.frontend.on_notice("Nothing will land unasked, since changes still wait for your review.");
}

/// Returns whether the draft has any change.
bool record_guests_changes(const agent::AgentContext& context, const agent::Turn& turn) {
  const std::vector<sandbox::Place> dropped = context.workspace.lock().draft().sync();
  report_dropped_git_data(context, dropped, turn);
  return !context.workspace.lock().draft().is_empty();
}

}  // namespace

int run_terminal_guest(const agent::AgentContext& context, SavedSession& saved,
                       const guest::TerminalRequest& request, const agent::Turn& turn) {
  const config::Guest chosen = guest::guest_for(request, *context.runtime.config());
  // This comes first, so that the user is not asked about a guest that cannot start.
  guest::require_launchable(context.runtime.setup(), chosen, guest::Interface::terminal);
  const std::string line = policy::quote_words(request.words);
  const guest::Launch launch(context.runtime, chosen, guest::Interface::terminal,
                             context.workspace.jail().roots().front(),
                             access_for_guest(context, line, turn));
  for (const std::string& notice : launch.notices()) {
    turn.frontend.on_notice(notice);
  }
  sandbox::Command command = launch.command();
  command.ssh_servers = agent::usable_ssh_servers(context);
  command.arguments.insert(command.arguments.end(), request.words.begin() + 1, request.words.end());
  prepare_draft_for_guest(context, turn);
  prepare_environment(context, turn);
  // Other terminals and editors can only find a session that is stored.
  const bool was_in_use = saved.is_stored() && !saved.record().is_minor;
  context.runtime.set_terminal_guest(chosen.title.empty() ? chosen.name : chosen.title);
  saved.set_minor(false);
  saved.save(line);
  context.conversation.tell_model("The user ran this agent or program in the draft: " + line);
  const size_t revision = context.conversation.revision();
  agent::ChangeRecorder recorder(context);
  recorder.begin_calls();

  const sandbox::Outcome outcome =
      guest::run_on_terminal(context.runtime, command, request.forwards_ports, turn.stop);
  const bool is_undecided = context.conversation.revision() == revision;
  agent::Approvals(context, turn).report_refusals();
  if (outcome.left_processes)
    turn.frontend.on_notice("The processes that it left running were stopped.");
  const bool has_changes = record_guests_changes(context, turn);
  // A guest that changed nothing must not hide an earlier session from `galley diff` and `undo`.
  saved.set_minor(!has_changes && is_undecided && !was_in_use);
  if (command.access == sandbox::Access::read_only) return outcome.status;
  const agent::LandingRequest landing{.was_stopped = turn.stop.stop_requested() ||
                                                     outcome.ending != sandbox::Ending::exited};
  // Galley sees none of the guest's calls, so the whole run counts as one. A review during the run
  // may have edited or restored lines, and then nothing tells whose they are.
  if (is_undecided) recorder.end_call({.card = {tools::Kind::execute, line}}, {});
  if (!recorder.record_and_land(landing, turn.frontend))
    throw Error("the guest's changes have not landed.");
  if (!turn.stop.stop_requested()) agent::offer_review(context, turn);
  return outcome.status;
}

}  // namespace galley::session
