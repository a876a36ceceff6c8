#pragma once

#include <set>

#include "agent/context.hpp"
#include "agent/turn_driver.hpp"
#include "session/commands/command_info.hpp"

/// The prompts of MCP servers, as slash commands.
namespace galley::session {

struct PromptCommand {
  /// The name is `SERVER:PROMPT`. If that is taken, it gets `mcp:` in front.
  CommandInfo info;
  std::shared_ptr<mcp::Server> server;
  mcp::Prompt prompt;
};

struct ExpandedPrompt {
  std::string text;
  std::vector<model::Image> images;
};

/// Returns those of the servers that are ready, and waits for none. Any thread may call it.
std::vector<PromptCommand> find_prompt_commands(const agent::AgentContext& context,
                                                std::set<std::string> reserved_names);

/// If a command's name starts with a server's, waits for that server. Throws if it cannot give
/// prompts now.
void await_server_of(std::string_view name, const agent::AgentContext& context,
                     const agent::Turn& turn);

/// Asks the server for the message. Throws, with the usage, if the arguments do not fit.
ExpandedPrompt expand_prompt(const PromptCommand& command, std::string_view arguments,
                             const agent::AgentContext& context, const std::stop_token& stop);

}  // namespace galley::session
