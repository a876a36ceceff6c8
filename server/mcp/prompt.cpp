#include "mcp/prompt.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "mcp/credentials.hpp"

namespace galley::mcp {
namespace {

constexpr size_t prompt_name_limit = 128;
constexpr size_t prompt_summary_limit = 200;
constexpr size_t prompt_parameter_limit = 50;

bool is_usable_name(const std::string& name) {
  return !name.empty() && name.size() <= prompt_name_limit && visible_line(name) == name;
}

}  // namespace

std::optional<Prompt> read_prompt(const Json& listed, const config::McpServer& server) {
  Prompt prompt{.name = text_in(listed, "name")};
  const Json& arguments = list_in(listed, "arguments");
  if (!is_usable_name(prompt.name) || arguments.size() > prompt_parameter_limit)
    return std::nullopt;
  for (const Json& argument : arguments) {
    prompt.parameters.push_back({text_in(argument, "name"), member(argument, "required") == true});
    if (!is_usable_name(prompt.parameters.back().name)) return std::nullopt;
  }
  std::string description(trim(without_credentials(text_in(listed, "description"), server)));
  if (description.empty()) description = without_credentials(text_in(listed, "title"), server);
  description.resize(std::min(description.size(), description.find_first_of("\r\n")));
  prompt.description = visible_line(shorten(description, prompt_summary_limit));
  return prompt;
}

}  // namespace galley::mcp
