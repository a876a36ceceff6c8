#include "model/api/offered_tools.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "model/api/failure.hpp"
#include "model/api/tool_schemas.hpp"

namespace galley::model {
namespace {

/// Azure takes no more than 1,024 characters.
constexpr size_t simple_description_limit = 1000;

bool is_from_mcp(const ToolSpec& tool) {
  return tool.name.starts_with("mcp__");
}

bool is_about_tools(const http::Response& failure) {
  const bool is_final = failure.status != 429 && failure.status != 401 && failure.status <= 500;
  const size_t path = failure.excerpt.find("tools.");
  const bool has_position =
      path != std::string::npos && parse_count(failure.excerpt.substr(path + 6, 1)).has_value();
  if (!is_final || has_position) return is_final;
  return mentions(
      failure.excerpt,
      {"tools[", "'tools'", "function_declarations", "functiondeclaration", "input_schema",
       "inputschema", "json schema", "invalid schema", "tool schema", "parse grammar"});
}

/// Servers name a tool by its name, or by its position in the request.
bool is_named_in(const std::string& error, const ToolSpec& tool, size_t position) {
  const std::vector<std::string> forms = {
      fmt::format("'{}'", tool.name), fmt::format("`{}`", tool.name),
      fmt::format("\"{}\\\"", tool.name), fmt::format("declarations[{}]", position),
      fmt::format("tools.{}.", position)};
  const auto is_there = [&](const std::string& form) {
    return error.find(form) != std::string::npos;
  };
  // Gemini has all the declarations in `tools[0]`.
  return std::ranges::any_of(forms, is_there) ||
         (!is_there("declarations[") && is_there(fmt::format("tools[{}]", position)));
}

/// Returns the MCP tools that the error names, or all of them if it names no tool at all.
std::vector<std::string> suspects_of(const std::string& error, const std::vector<ToolSpec>& tools) {
  std::vector<std::string> named;
  std::vector<std::string> all;
  bool names_own_tool = false;
  for (size_t at = 0; at < tools.size(); ++at) {
    const bool is_named = is_named_in(error, tools[at], at);
    names_own_tool = names_own_tool || (is_named && !is_from_mcp(tools[at]));
    if (!is_from_mcp(tools[at])) continue;
    all.push_back(tools[at].name);
    if (is_named) named.push_back(tools[at].name);
  }
  return named.empty() && !names_own_tool ? all : named;
}

/// Returns the MCP tools beyond the number that the error allows, if it gives one.
std::vector<std::string> surplus_of(const std::string& error, const std::vector<ToolSpec>& tools) {
  std::vector<std::string> surplus;
  const auto most = static_cast<size_t>(
      number_after(error, {"an array with maximum length ", "maximum number of items is "}));
  for (size_t at = most; most != 0 && at < tools.size(); ++at) {
    if (is_from_mcp(tools[at])) surplus.push_back(tools[at].name);
  }
  return surplus;
}

}  // namespace

std::vector<ToolSpec> OfferedTools::adapt(const std::vector<ToolSpec>& tools,
                                          const Quirks& quirks) const {
  Quirks strictest = quirks;
  strictest.insert({Quirk::plain_schemas, Quirk::plain_property_names});
  std::vector<ToolSpec> offered;
  for (ToolSpec tool : tools) {
    if (left_out_.contains(tool.name)) continue;
    const bool is_simplified = simplified_.contains(tool.name);
    if (is_simplified) tool.description = shorten(tool.description, simple_description_limit);
    if (is_from_mcp(tool) || quirks.contains(Quirk::plain_schemas))
      tool.parameters = adapt_schema(tool.parameters, is_simplified ? strictest : quirks);
    offered.push_back(std::move(tool));
  }
  return offered;
}

bool OfferedTools::learn_from(const http::Response& failure, const std::vector<ToolSpec>& offered,
                              const std::string& reason, Listener& listener) {
  if (!is_about_tools(failure)) return false;
  std::vector<std::string> names = surplus_of(failure.excerpt, offered);
  if (names.empty()) {
    names = suspects_of(failure.excerpt, offered);
    const size_t before = simplified_.size();
    simplified_.insert(names.begin(), names.end());
    if (simplified_.size() > before) return true;
  }
  if (names.empty()) return false;
  left_out_.insert(names.begin(), names.end());
  listener.on_notice(fmt::format("Going on without {} ({}), since the model's server said: \"{}\"",
                                 count_of(names.size(), "MCP tool"),
                                 shorten(fmt::to_string(fmt::join(names, ", ")), 300), reason));
  return true;
}

}  // namespace galley::model
