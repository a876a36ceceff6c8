#include "session/commands/slash_commands.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace galley::session {
namespace {

constexpr auto commands = std::to_array<SlashCommand>({
    {"changes", "", "Review the changes that wait in the draft", changes_command},
    {"notes", "", "Have the agent answer your review notes", notes_command},
    {"land", "FOLDER", "Land the ignored output that commands left in a folder", land_command},
    {"undo", "[skip]", "Take back the last landing", undo_command},
    {"redo", "[skip]", "Take back the last undo or rewind", redo_command},
    {"restore", "[PATH]", "Bring back what was last rejected", restore_command},
    {"publish", "[--dry-run|--watch|--merge] [--title TEXT]",
     "Push the accepted changes to a draft pull request", publish_command},
    {"approve", "[on|off]", "Make every edit wait for your yes", approve_command},
    {"permissions", "[CATEGORY blocked|ask|auto | reset]",
     "List the rules in force, or set a category", permissions_command},
    {"tools", "", "List the tools, the sandbox and the limits", tools_command},
    {"tasks", "[stop ID|all]", "List the work in the background, or stop it", tasks_command},
    {"mcp", "[restart NAME]", "List the MCP servers and their tools, or start one anew",
     mcp_command},
    {"allow", "HOST", "Let this session reach a host", allow_command},
    {"forward", "PORT", "Open a sandboxed server's port on this machine", forward_command},
    {"trust", "", "Let the project's configuration loosen yours", trust_command},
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

agent::Stop run_slash_command(const agent::Prompt& prompt, agent::Agent& agent, SavedSession& saved,
                              const agent::Turn& turn) {
  const std::string_view argument = split_first_word(trim(prompt.typed)).second;
  Invocation call{agent, saved, turn, argument, prompt.is_from_keyboard};
  find_command(prompt.typed)->run(call);
  return call.ending;
}

}  // namespace galley::session
