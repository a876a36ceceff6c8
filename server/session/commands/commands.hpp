#pragma once

#include "agent/agent.hpp"
#include "guest/driver.hpp"
#include "session/stored/saved_session.hpp"

/// The slash commands, which Galley answers itself. They run on the thread of the session's prompt.
namespace galley::session {

struct Invocation {
  agent::Agent& agent;
  guest::Driver& guest;
  SavedSession& saved;
  const agent::Turn& turn;
  /// What follows the command's name, trimmed.
  std::string_view argument;
  const agent::Prompt& prompt;
  bool is_from_keyboard = prompt.is_from_keyboard;
  /// A command that runs a turn sets this.
  agent::Stop ending = agent::Stop::done;
  const agent::AgentContext& context = agent.context();
  frontend::Frontend& frontend = turn.frontend;
};

// In slash_commands.cpp.
void help_command(Invocation& call);

// In draft_commands.cpp.
void diff_command(Invocation& call);
void changes_command(Invocation& call);
void check_command(Invocation& call);
void land_command(Invocation& call);
void undo_command(Invocation& call);
void redo_command(Invocation& call);
void restore_command(Invocation& call);
void publish_command(Invocation& call);

// In settings_commands.cpp.
void mode_command(Invocation& call);
void approve_command(Invocation& call);
void permissions_command(Invocation& call);
void tools_command(Invocation& call);
void mcp_command(Invocation& call);
void allow_command(Invocation& call);
void forward_command(Invocation& call);
void reload_command(Invocation& call);
void trust_command(Invocation& call);
void model_command(Invocation& call);
/// Makes a sandbox's port reachable from this machine, and says where.
void forward_port(workspace::Runtime& runtime, frontend::Frontend& frontend, sandbox::Port port);

// In ssh_command.cpp.
void ssh_command(Invocation& call);

// In attempt_commands.cpp.
void attempts_command(Invocation& call);
void pick_command(Invocation& call);

// In environment_command.cpp.
void environment_command(Invocation& call);

// In agent_command.cpp.
void agent_command(Invocation& call);

// In conversation_commands.cpp.
void review_command(Invocation& call);
void fix_command(Invocation& call);
void tasks_command(Invocation& call);
void notes_command(Invocation& call);
void retry_command(Invocation& call);
void rewind_command(Invocation& call);
void compact_command(Invocation& call);
void usage_command(Invocation& call);
void rename_command(Invocation& call);
void export_command(Invocation& call);

}  // namespace galley::session
