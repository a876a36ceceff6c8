#include "session/commands/prompt_commands.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "agent/mcp_servers.hpp"
#include "base/text.hpp"
#include "session/commands/command_template.hpp"
#include "tools/mcp_tools.hpp"

namespace galley::session {
namespace {

constexpr const char* prompt_command_prefix = "mcp:";

CommandInfo info_of_prompt(const std::string& server, const mcp::Prompt& prompt) {
  std::string name = fmt::format("{}:{}", server, prompt.name);
  // A command's name ends at a space, and a word with a second slash is taken for a path.
  std::ranges::replace_if(
      name, [](char byte) { return byte == ' ' || byte == '\t' || byte == '/'; }, '-');
  std::vector<std::string> words;
  words.reserve(prompt.parameters.size());
  for (const auto& [parameter, is_required] : prompt.parameters) {
    words.push_back(is_required ? parameter : fmt::format("[{}]", parameter));
  }
  return {.name = std::move(name),
          .hint = fmt::to_string(fmt::join(words, " ")),
          .description = prompt.description.empty() ? "A prompt of " + server : prompt.description};
}

/// The user has typed the command, so it needs no question, but what refuses a tool refuses it.
void require_prompts_allowed(const config::McpServer& server, const agent::AgentContext& context) {
  const policy::Decision decision = policy::decide(
      tools::mcp_request(server, tools::get_prompt_request), context.situation(context.mode()));
  if (decision.verdict != policy::Verdict::refuse) return;
  // Any further line of the reason is advice for the model.
  throw Error("{}:{} is refused. {}", server.name, tools::get_prompt_request,
              first_line_of(decision.reason));
}

/// Takes `name=value` off the start of the text, if the prompt has an argument of that name.
bool take_named_argument(const mcp::Prompt& prompt, std::string_view& text,
                         mcp::PromptArguments& arguments) {
  const size_t equals = text.find('=');
  const std::string name(text.substr(0, equals));
  if (equals == std::string_view::npos ||
      std::ranges::count(prompt.parameters, name, &mcp::PromptParameter::name) == 0)
    return false;
  text.remove_prefix(equals + 1);
  const bool has_value = !text.empty() && trim(text).size() == text.size();
  arguments[name] = has_value ? take_argument(text) : "";
  text = trim(text);
  return true;
}

/// Words fill the arguments in order, and the last argument takes all that is left.
mcp::PromptArguments parse_prompt_arguments(const PromptCommand& command, std::string_view text) {
  const std::vector<mcp::PromptParameter>& parameters = command.prompt.parameters;
  const std::string usage(trim(fmt::format("/{} {}", command.info.name, command.info.hint)));
  mcp::PromptArguments arguments;
  const auto is_unset = [&](const mcp::PromptParameter& each) {
    return !arguments.contains(each.name);
  };
  while (!text.empty()) {
    if (take_named_argument(command.prompt, text, arguments)) continue;
    const auto next = std::ranges::find_if(parameters, is_unset);
    if (next == parameters.end()) throw Error("That is too many arguments. Write {}", usage);
    const bool takes_rest =
        std::ranges::count_if(parameters, is_unset) == 1 && split_arguments(text).size() > 1;
    arguments[next->name] = takes_rest ? std::string(std::exchange(text, {})) : take_argument(text);
  }
  for (const mcp::PromptParameter& parameter : parameters) {
    if (parameter.is_required && is_unset(parameter))
      throw Error("The argument {} is missing. Write {}", parameter.name, usage);
  }
  return arguments;
}

}  // namespace

std::vector<PromptCommand> find_prompt_commands(const agent::AgentContext& context,
                                                std::set<std::string> reserved_names) {
  std::vector<PromptCommand> found;
  const policy::Situation situation = context.situation(policy::Mode::ask);
  for (const auto& server : context.runtime.servers().all()) {
    const config::McpServer& definition = server->definition();
    if (agent::verdict_on(definition, tools::get_prompt_request, situation) ==
        policy::Verdict::refuse)
      continue;
    const mcp::Status status = server->status();
    for (const mcp::Prompt& prompt : status.prompts) {
      CommandInfo info = info_of_prompt(definition.name, prompt);
      if (reserved_names.contains(info.name)) info.name.insert(0, prompt_command_prefix);
      if (reserved_names.insert(info.name).second)
        found.push_back({std::move(info), server, prompt});
    }
  }
  return found;
}

void await_server_of(std::string_view name, const agent::AgentContext& context,
                     const agent::Turn& turn) {
  const auto is_named = [&](const std::shared_ptr<mcp::Server>& server) {
    const std::string start = server->definition().name + ":";
    return name.starts_with(start) || name.starts_with(prompt_command_prefix + start);
  };
  const mcp::Servers& servers = context.runtime.servers();
  if (std::ranges::none_of(servers.all(), is_named)) return;
  agent::start_servers(context);
  for (const auto& server : servers.all()) {
    if (!is_named(server)) continue;
    const config::McpServer& definition = server->definition();
    require_prompts_allowed(definition, context);
    if (server->phase() == mcp::Phase::starting)
      turn.frontend.on_waiting("Waiting for the MCP server " + definition.name);
    server->wait_while_starting(turn.stop);
    const mcp::Status status = server->status();
    if (status.phase != mcp::Phase::ready)
      throw Error("The MCP server {} has no prompts now. Its state is {}", definition.name,
                  make_visible(tools::describe(status)));
    if (status.prompts.empty() && !status.prompts_fault.empty())
      throw Error("The prompts of the MCP server {} could not be listed: {}", definition.name,
                  make_visible(status.prompts_fault));
  }
}

ExpandedPrompt expand_prompt(const PromptCommand& command, std::string_view arguments,
                             const agent::AgentContext& context, const std::stop_token& stop) {
  const config::McpServer& server = command.server->definition();
  require_prompts_allowed(server, context);
  mcp::Outcome outcome = command.server->get_prompt(
      command.prompt.name, parse_prompt_arguments(command, arguments), stop);
  if (trim(outcome.text).empty())
    throw Error("The MCP server {} gave an empty message for /{}.", server.name, command.info.name);
  std::vector<model::Image> images = tools::take_images(outcome);
  return {fmt::format("I have chosen the prompt \"{}\" of the MCP server {}, which reads:\n\n{}",
                      command.prompt.name, server.name, outcome.text),
          std::move(images)};
}

}  // namespace galley::session
