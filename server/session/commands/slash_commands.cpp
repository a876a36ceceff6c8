#include "session/commands/slash_commands.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "config/config.hpp"
#include "session/commands/guest_commands.hpp"
#include "session/commands/prompt_commands.hpp"
#include "session/commands/user_commands.hpp"
#include "session/turn.hpp"

namespace galley::session {
namespace {

constexpr auto commands = std::to_array<SlashCommand>({
    {"help", "", "List the commands", help_command},
    {"mode", "[NAME]", "List the modes, or switch to one", mode_command},
    {"diff", "[--stat] [PATH...]", "Show the changes that wait in the draft", diff_command},
    {"changes", "", "Review the changes that wait in the draft", changes_command},
    {"notes", "", "Have the agent answer your review notes", notes_command},
    {"check", "[--save|--send] [PATH...]",
     "Run the checks on your files plus the changes that wait", check_command},
    {"land", "[--check] [--ignored] [PATH...]",
     "Land the changes that wait, or those at some paths", land_command},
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
    {"mcp", "[restart|login|logout NAME]", "List the MCP servers, start one anew, or log in to one",
     mcp_command},
    {"allow", "HOST", "Let this session reach a host", allow_command},
    {"ssh", "[NAME [on|off]]", "List your SSH servers, or turn one on or off", ssh_command},
    {"forward", "PORT", "Open a sandboxed server's port on this machine", forward_command},
    {"trust", "", "Let the project's configuration loosen yours", trust_command},
    {"reload", "", "Read the settings again", reload_command},
    {"review", "[uncommitted|draft|base REF|commit REF] [FOCUS]", "Review code, changing nothing",
     review_command},
    {"fix", "NUMBER...|all", "Fix findings of the last review", fix_command},
    {"attempts", "[N [--with MODEL]... TASK | diff A B]",
     "Try a task in several drafts at once, or compare those", attempts_command},
    {"pick", "[N]", "Go on with one of the attempts", pick_command},
    {"retry", "", "Go on with a turn that failed or was cut off", retry_command},
    {"rewind", "[TURN]", "List the turns, or go back to before one, files included",
     rewind_command},
    {"compact", "[FOCUS]", "Shorten the conversation", compact_command},
    {"model", "[NAME]", "List the models, or switch to one", model_command},
    {"agent", "[OPTION VALUE]", "List the options of another agent, or set one", agent_command},
    {"environment", "[NAME] [--again]", "List the environments, or set one up for this session",
     environment_command},
    {"usage", "", "Show the tokens used, the cost, and how full the context is", usage_command},
    {"rename", "TITLE", "Give this session a title", rename_command},
    {"export", "", "Write the conversation to a Markdown file", export_command},
});

/// The terminal's conversation answers these itself, since they end its session.
constexpr auto conversation_commands = std::to_array<std::string_view>({"new", "quit", "exit"});
constexpr size_t suggestion_distance = 2;

std::vector<UserCommand> user_commands(const agent::AgentContext& context) {
  std::set<std::string> reserved(conversation_commands.begin(), conversation_commands.end());
  for (const SlashCommand& command : commands) {
    reserved.emplace(command.name);
  }
  return find_user_commands(context, std::move(reserved));
}

std::vector<PromptCommand> prompt_commands(const agent::AgentContext& context,
                                           const std::vector<UserCommand>& own) {
  if (context.has_guest()) return {};
  std::set<std::string> reserved;
  for (const UserCommand& command : own) {
    reserved.insert(command.name);
  }
  return find_prompt_commands(context, std::move(reserved));
}

std::vector<CommandInfo> guest_commands(const guest::Driver& guest,
                                        const std::vector<UserCommand>& own) {
  std::set<std::string> reserved(conversation_commands.begin(), conversation_commands.end());
  for (const SlashCommand& command : commands) {
    if (!is_for_own_agent(command.name)) reserved.emplace(command.name);
  }
  for (const UserCommand& command : own) {
    reserved.insert(command.name);
  }
  return list_guest_commands(guest, reserved);
}

/// A command in a subfolder also answers to its file's name alone, if no other does.
std::optional<UserCommand> find_user_command(const std::vector<UserCommand>& all,
                                             const std::string& name) {
  const auto exact = std::ranges::find(all, name, &UserCommand::name);
  if (exact != all.end()) return *exact;
  const auto ends_in_name = [&](const UserCommand& command) {
    return command.name.ends_with(":" + name);
  };
  if (std::ranges::count_if(all, ends_in_name) != 1) return std::nullopt;
  return *std::ranges::find_if(all, ends_in_name);
}

Error unknown_command(const std::string& name, const std::vector<CommandInfo>& known) {
  const std::string lowered = lower_case(shorten(name, 64));
  const auto distance = [&](const CommandInfo& command) -> size_t {
    const std::string other = lower_case(command.name);
    if (other == lowered || other.ends_with(":" + lowered)) return 0;
    return other.starts_with(lowered) ? 1 : edit_distance(other, lowered);
  };
  const CommandInfo& nearest = *std::ranges::min_element(known, {}, distance);
  // Any short name is within two edits of some command.
  const bool is_near = distance(nearest) <= std::min(suggestion_distance, name.size() / 2);
  const std::string guess = is_near ? fmt::format(" Did you mean /{}?", nearest.name) : "";
  return Error(
      "There is no command /{}.{} /help lists the commands. A message for the model must start "
      "with another word.",
      visible_line(shorten(name, 64)), guess);
}

/// The transcript shows what was typed. The model gets the `text`, which a compaction keeps.
agent::Task task_of(const agent::Prompt& prompt, std::string text,
                    std::vector<model::Image> images = {}) {
  agent::Prompt expanded = prompt;
  expanded.typed = std::move(text);
  std::ranges::move(images, std::back_inserter(expanded.images));
  agent::Task task = agent::Task::of(expanded);
  task.prompted.task = std::move(expanded.typed);
  task.prompted.typed = agent::Task::of(prompt).prompted.typed;
  return task;
}

/// Takes a command that is not built in.
agent::Task task_of_command(const agent::Prompt& prompt, const agent::AgentContext& context,
                            guest::Driver& guest, const agent::Turn& turn) {
  const auto [word, argument] = split_first_word(trim(prompt.typed));
  const std::string name(word.substr(1));
  const std::vector<UserCommand> own = user_commands(context);
  if (const auto command = find_user_command(own, name)) {
    if (!command->problem.empty()) throw Error("{}", command->problem);
    return task_of(prompt, command->text.expand(argument));
  }
  if (!guest.is_chosen()) {
    await_server_of(name, context, turn);
  } else if (const auto text = as_guest_command(guest, prompt.typed, turn)) {
    return task_of(prompt, *text);
  }
  for (const PromptCommand& command : prompt_commands(context, own)) {
    if (command.info.name != name) continue;
    auto [text, images] = expand_prompt(command, argument, context, turn.stop);
    return task_of(prompt, std::move(text), std::move(images));
  }
  throw unknown_command(name, list_commands(context, guest));
}

std::string help_line(std::string_view name, std::string_view hint, std::string_view description) {
  constexpr size_t column = 24;
  const std::string usage(trim(fmt::format("/{} {}", name, hint)));
  if (usage.size() < column) return fmt::format("{:<{}}{}\n", usage, column, description);
  return fmt::format("{}\n{:<{}}{}\n", usage, "", column, description);
}

}  // namespace

std::span<const SlashCommand> slash_commands() {
  return commands;
}

std::vector<CommandInfo> list_commands(const agent::AgentContext& context,
                                       const guest::Driver& guest) {
  std::vector<CommandInfo> listed;
  listed.reserve(std::size(commands));
  for (const SlashCommand& command : commands) {
    if (guest.is_chosen() && is_for_own_agent(command.name)) continue;
    listed.push_back(
        {std::string(command.name), std::string(command.hint), std::string(command.description)});
  }
  const std::vector<UserCommand> own = user_commands(context);
  for (const auto& [name, file, text, problem] : own) {
    if (problem.empty()) listed.push_back({name, text.hint, text.description, file});
  }
  for (const PromptCommand& command : prompt_commands(context, own)) {
    listed.push_back(command.info);
  }
  std::ranges::move(guest_commands(guest, own), std::back_inserter(listed));
  return listed;
}

void help_command(Invocation& call) {
  std::string text;
  for (const SlashCommand& command : commands) {
    if (call.guest.is_chosen() && is_for_own_agent(command.name)) continue;
    text += help_line(command.name, command.hint, command.description);
  }
  const std::vector<UserCommand> files = user_commands(call.context);
  std::string own;
  for (const auto& [name, file, command, problem] : files) {
    own += problem.empty() ? help_line(name, command.hint, command.description) : problem + "\n";
  }
  text += own.empty() ? "\nAdd a command of your own as .galley/commands/NAME.md.\n"
                      : "\nYour commands:\n" + own;
  const std::vector<PromptCommand> prompts = prompt_commands(call.context, files);
  if (!prompts.empty()) text += "\nPrompts of MCP servers:\n";
  for (const PromptCommand& command : prompts) {
    text += help_line(command.info.name, command.info.hint, command.info.description);
  }
  const std::vector<CommandInfo> of_guest = guest_commands(call.guest, files);
  if (!of_guest.empty()) text += "\nThe agent's commands:\n";
  for (const CommandInfo& command : of_guest) {
    text += help_line(command.name, command.hint, command.description);
  }
  call.frontend.on_listing(text);
}

agent::Stop run_slash_command(const agent::Prompt& prompt, agent::Agent& agent,
                              guest::Driver& guest, SavedSession& saved, const agent::Turn& turn) {
  const auto [word, argument] = split_first_word(trim(prompt.typed));
  const std::string name(word.substr(1));
  const agent::AgentContext& context = agent.context();
  if (guest.is_chosen() && is_for_own_agent(name)) {
    const auto text = as_guest_command(guest, prompt.typed, turn);
    if (!text)
      throw Error("/{} is for Galley's own agent, and this one has no such command.", name);
    return run_turn(driver_for(agent, guest), context, saved, task_of(prompt, *text), turn);
  }
  if (const auto* built_in = std::ranges::find(commands, name, &SlashCommand::name);
      built_in != commands.end()) {
    if (built_in->hint.empty() && !argument.empty()) throw Error("Write {} alone.", word);
    Invocation call{agent, guest, saved, turn, argument, prompt};
    built_in->run(call);
    return call.ending;
  }
  if (std::ranges::count(conversation_commands, name) > 0)
    throw Error("/{} works only in the terminal's conversation. Run galley with no arguments.",
                name);
  agent::Task task = task_of_command(prompt, context, guest, turn);
  return run_turn(driver_for(agent, guest), context, saved, std::move(task), turn);
}

}  // namespace galley::session
