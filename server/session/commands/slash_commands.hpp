#pragma once

#include <span>

#include "session/commands/command_info.hpp"
#include "session/commands/command_kinds.hpp"
#include "session/commands/commands.hpp"

namespace galley::session {

struct SlashCommand {
  std::string_view name;
  /// What may follow the name.
  std::string_view hint;
  std::string_view description;
  void (*run)(Invocation&);
};

/// The built-in commands.
std::span<const SlashCommand> slash_commands();
/// The built-in commands, then the user's as their files are now, and then MCP servers' prompts or
/// the guest's commands.
std::vector<CommandInfo> list_commands(const agent::AgentContext& context,
                                       const guest::Driver& guest);

/// Throws for an unknown command, so that a typing mistake never costs a request.
agent::Stop run_slash_command(const agent::Prompt& prompt, agent::Agent& agent,
                              guest::Driver& guest, SavedSession& saved, const agent::Turn& turn);

}  // namespace galley::session
