#include "cli/chat/help.hpp"

namespace galley::cli {
namespace {

constexpr const char* typed_help =
    R"(/new                    Start another conversation, in a draft of its own
/quit                   Leave, as Ctrl-D does. galley -c comes back
@FILE                   Send a file along with the message
!COMMAND                Run a command of your own, on your real files)";

constexpr const char* keys_help =
    R"(Alt-Enter, Ctrl-J, \    Start a new line. The backslash goes before Enter
Tab                     Complete a /command or an @file
Shift-Tab               Go round the modes ask, draft and plan
Up, Down, Ctrl-R        Recall or search your earlier messages
Ctrl-G                  Write the message in your editor
Ctrl-O                  Forward the ports that have been offered
Escape, Ctrl-C          Stop the turn. A message sent during one steers it)";

}  // namespace

std::vector<session::CommandInfo> commands_in_conversation(const session::Session& session) {
  std::vector<session::CommandInfo> commands = session.commands();
  commands.push_back({.name = "new", .description = "Start another conversation"});
  commands.push_back({.name = "quit", .description = "Leave the conversation"});
  return commands;
}

void show_conversation_help(Terminal& terminal) {
  terminal.line(typed_help);
  if (terminal.screen() == nullptr) return;
  terminal.paragraph();
  terminal.line(keys_help);
}

}  // namespace galley::cli
