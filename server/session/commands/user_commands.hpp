#pragma once

#include "agent/context.hpp"
#include "session/commands/command_template.hpp"

/// The slash commands that users add as Markdown files.
namespace galley::session {

struct UserCommand {
  /// The file's path below its `commands` folder, as in `frontend:test`. If that name is taken, it
  /// gets `user:` or `project:` in front.
  std::string name;
  std::string file;
  CommandTemplate text;
  /// Says why the file cannot be used. It is empty for most.
  std::string problem;
};

/// Reads the user's real files, and never the draft. A project's command never takes the name of
/// one of the user's own, and no command takes one of `reserved_names`. Any thread may call it.
std::vector<UserCommand> find_user_commands(const agent::AgentContext& context,
                                            std::set<std::string> reserved_names);

}  // namespace galley::session
