#pragma once

#include <span>

#include "session/commands/commands.hpp"

namespace galley::session {

struct SlashCommand {
  std::string_view name;
  /// What may follow the name.
  std::string_view hint;
  std::string_view description;
  void (*run)(Invocation&);
};

std::span<const SlashCommand> slash_commands();

/// Whether the first word names a command. A prompt that starts with a path does not.
bool is_slash_command(std::string_view typed);
agent::Stop run_slash_command(const agent::Prompt& prompt, agent::Agent& agent, SavedSession& saved,
                              const agent::Turn& turn);

}  // namespace galley::session
