#pragma once

#include <span>

#include "agent/loop.hpp"
#include "session/frontend.hpp"
#include "session/state.hpp"

/// The slash commands, which Galley answers itself.
namespace galley::session {

struct Invocation {
  State& state;
  Frontend& frontend;
  std::stop_token stop;
  /// What follows the name, trimmed.
  std::string_view argument;
  /// Set by a command that runs a turn.
  agent::Stop& ending;
  bool is_from_keyboard = false;
};

struct SlashCommand {
  std::string_view name;
  /// What may follow the name.
  std::string_view hint;
  std::string_view description;
  void (*run)(const Invocation&);
};

std::span<const SlashCommand> slash_commands();

/// A prompt that starts with a path is none.
bool is_slash_command(std::string_view typed);
agent::Stop run_slash_command(const Prompt& prompt, State& state, Frontend& frontend,
                              const std::stop_token& stop);

/// Makes a sandbox's port reachable from this machine, and says where.
void forward_port(State& state, Frontend& frontend, sandbox::Port port);

}  // namespace galley::session
