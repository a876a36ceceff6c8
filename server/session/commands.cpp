#include "session/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "session/listings.hpp"
#include "session/mcp_servers.hpp"
#include "session/modes.hpp"
#include "session/publishing.hpp"
#include "session/session_commands.hpp"
#include "session/trust.hpp"
#include "session/wording.hpp"

namespace galley::session {
namespace {

void review_changes(const Invocation& call) {
  call.state.require_decidable();
  changes::Draft& draft = call.state.workspace.draft();
  draft.sync();
  if (!draft.has_changes_to_review()) call.frontend.on_notice("No change waits for review.");
  hold_review(call.state, call.frontend, call.stop);
}

void land_output(const Invocation& call) {
  call.state.require_decidable();
  Workspace& workspace = call.state.workspace;
  if (call.argument.empty())
    throw Error("Name the folder whose ignored output should land, as in /land build.");
  const std::string path = workspace.jail().absolute(
      workspace.jail().resolve(std::string(call.argument), sandbox::Intent::write));
  workspace.draft().sync_thoroughly();
  std::vector<changes::Decision> decisions;
  for (const changes::Change& change : workspace.draft().changes()) {
    const auto is_named = [&](const changes::FileChange& file) {
      return sandbox::is_within(workspace.jail().absolute(file.place), path);
    };
    if (!change.needs_review() && std::ranges::all_of(change.files, is_named))
      decisions.push_back({change, {changes::Verdict::accept}});
  }
  if (decisions.empty()) throw Error("The draft has no ignored output at {}.", path);
  Review review(workspace.draft(), workspace.jail(), call.state.conversation);
  call.frontend.on_notice(summary_of(review.decide(decisions), workspace.jail()));
}

void undo(const Invocation& call) {
  call.state.require_decidable();
  const bool gives_up = call.argument == "skip";
  if (!gives_up && !call.argument.empty()) throw Error("Write /undo or /undo skip.");
  const changes::Undone undone = call.state.workspace.draft().undo(gives_up);
  std::string summary = report_undo(call.state.conversation, undone, call.state.workspace.jail());
  if (!undone.conflicts.empty() && !gives_up)
    summary += "\n/undo tries those again, and /undo skip passes them over.";
  call.frontend.on_notice(summary);
}

void approve_edits(const Invocation& call) {
  if (!call.argument.empty() && call.argument != "on" && call.argument != "off")
    throw Error("Write /approve, /approve on or /approve off.");
  bool& is_on = call.state.shared->approves_edits;
  is_on = call.argument.empty() ? !is_on : call.argument == "on";
  call.frontend.on_notice(is_on ? "Each edit now waits for your yes. /approve off ends that."
                                : "Edits no longer wait for a yes.");
}

void permissions(const Invocation& call) {
  if (call.argument.empty()) {
    call.frontend.on_listing(list_permissions(call.state));
    return;
  }
  const auto [name, value] = split_first_word(call.argument);
  std::ignore = call.state.shared->categories.load().get(name);
  if (value.empty()) throw Error("Write /permissions {} and then blocked, ask or auto.", name);
  call.state.shared->categories.set(name, policy::permission_named(value));
  call.state.shared->note_choice();
  call.frontend.on_options();
  call.frontend.on_notice(fmt::format("{} is {} for this session.", name, value));
}

void list_tools(const Invocation& call) {
  call.frontend.on_listing(session::list_tools(call.state) + list_servers(call.state));
}

void allow_host(const Invocation& call) {
  if (call.argument.empty()) throw Error("Name a host, as in /allow example.com.");
  sandbox::HostPattern pattern;
  try {
    pattern = sandbox::HostPattern::parse(call.argument);
  } catch (const Error& failure) {
    throw Error("\"{}\" {}.", shorten(call.argument, 80), failure.what());
  }
  // The name came from a command, and so may point wherever its owner likes.
  pattern.is_requested = call.state.shared->refused_hosts.contains(pattern.text());
  call.state.workspace.grant({.hosts = {pattern}});
  call.state.conversation.tell(fmt::format("The user has allowed the host {}.", pattern.text()));
  call.frontend.on_notice(fmt::format("{} is allowed for this session.", pattern.text()));
}

void forward(const Invocation& call) {
  const size_t port = parse_count(call.argument).value_or(0);
  if (port == 0 || port > 65535) throw Error("Name a port from 1 to 65535, as in /forward 3000.");
  forward_port(call.state, call.frontend, static_cast<sandbox::Port>(port));
}

void trust_project(const Invocation& call) {
  const Workspace& workspace = call.state.workspace;
  // A connection of its own, since the workspace's needs the draft's mutex.
  store::Database database = open_store();
  const auto ask = [&, roots = workspace.jail().roots()] {
    return ask_for_trust(database, roots, call.frontend, call.stop);
  };
  if (!wait_for_user(call.state, ask)) return;
  call.state.reload_config();
  call.state.model.reset();
  call.frontend.on_options();
  call.frontend.on_notice(
      "Its settings hold from now on, but sandbox.mode, hide and forward_ports only from the next "
      "session.");
}

constexpr auto commands = std::to_array<SlashCommand>({
    {"changes", "", "Review the changes that wait in the draft", review_changes},
    {"notes", "", "Have the agent answer your review notes", notes_command},
    {"land", "FOLDER", "Land the ignored output that commands left in a folder", land_output},
    {"undo", "[skip]", "Take back the last landing", undo},
    {"publish", "[--dry-run|--watch|--merge] [--title TEXT]",
     "Push the accepted changes to a draft pull request", publish_command},
    {"approve", "[on|off]", "Make every edit wait for your yes", approve_edits},
    {"permissions", "[CATEGORY blocked|ask|auto]", "List the rules in force, or set a category",
     permissions},
    {"tools", "", "List the tools, the sandbox and the limits", list_tools},
    {"tasks", "[stop ID|all]", "List the work in the background, or stop it", tasks_command},
    {"mcp", "[restart NAME]", "List the MCP servers and their tools, or start one anew",
     mcp_command},
    {"allow", "HOST", "Let this session reach a host", allow_host},
    {"forward", "PORT", "Open a sandboxed server's port on this machine", forward},
    {"trust", "", "Let the project's configuration loosen yours", trust_project},
    {"review", "[uncommitted|draft|base REF|commit REF] [FOCUS]", "Review code, changing nothing",
     review_command},
    {"fix", "NUMBER...|all", "Fix findings of the last review", fix_command},
    {"rewind", "[TURN]", "List the turns, or go back to before one, files included",
     rewind_command},
    {"compact", "[FOCUS]", "Shorten the conversation", compact_command},
    {"model", "[NAME]", "List the models, or switch to one", model_command},
    {"usage", "", "Show the tokens used, and how full the context is", usage_command},
    {"rename", "TITLE", "Give this session a title", rename_command},
    {"export", "", "Write the conversation to a Markdown file", export_command},
});

const SlashCommand* find_command(std::string_view typed) {
  const std::string_view word = split_first_word(trim(typed)).first;
  return word.starts_with('/') ? std::ranges::find(commands, word.substr(1), &SlashCommand::name)
                               : commands.end();
}

}  // namespace

std::span<const SlashCommand> slash_commands() {
  return commands;
}

bool is_slash_command(std::string_view typed) {
  return find_command(typed) != commands.end();
}

agent::Stop run_slash_command(const Prompt& prompt, State& state, Frontend& frontend,
                              const std::stop_token& stop) {
  agent::Stop ending = agent::Stop::done;
  const std::string_view argument = split_first_word(trim(prompt.typed)).second;
  find_command(prompt.typed)
      ->run({state, frontend, stop, argument, ending, prompt.is_from_keyboard});
  return ending;
}

void forward_port(State& state, Frontend& frontend, sandbox::Port port) {
  frontend.on_notice(fmt::format("The sandbox's port {} is at http://localhost:{}", port,
                                 state.workspace.sandbox().forward(port)));
}

}  // namespace galley::session
