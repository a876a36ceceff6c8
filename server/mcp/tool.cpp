#include "mcp/tool.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/base64.hpp"
#include "mcp/credentials.hpp"

namespace galley::mcp {
namespace {

constexpr const char* argument_header_prefix = "Mcp-Param-";
constexpr size_t tool_name_limit = 128;
constexpr size_t description_limit = size_t{2} * 1024;
constexpr size_t schema_limit = size_t{32} * 1024;

bool is_valid_header(const std::string& header, const Json& schema, const Tool& tool) {
  const auto is_token_byte = [](char byte) {
    constexpr std::string_view delimiters = R"("(),/:;<=>?@[\]{})";
    return byte > ' ' && byte <= '~' && delimiters.find(byte) == std::string_view::npos;
  };
  const auto is_same = [&](const HeaderArgument& other) {
    return lower_case(other.header) == lower_case(header);
  };
  const std::string type = text_in(schema, "type");
  return header != argument_header_prefix && std::ranges::all_of(header, is_token_byte) &&
         std::ranges::none_of(tool.header_arguments, is_same) && type != "object" &&
         type != "array" && type != "number";
}

void find_header_arguments(const Json& schema, const std::vector<std::string>& path, Tool& tool) {
  if (schema.contains("x-mcp-header")) {
    const std::string header = argument_header_prefix + text_in(schema, "x-mcp-header");
    if (is_valid_header(header, schema, tool)) {
      tool.header_arguments.push_back({header, path});
    } else {
      tool.has_invalid_header = true;
    }
  }
  const Json& properties = member(schema, "properties");
  if (!properties.is_object()) return;
  for (const auto& [name, property] : properties.items()) {
    std::vector<std::string> deeper = path;
    deeper.push_back(name);
    find_header_arguments(property, deeper, tool);
  }
}

std::string header_line(std::string_view name, const std::string& value) {
  const auto is_printable = [](char byte) { return byte >= ' ' && byte <= '~'; };
  const bool is_plain = !value.empty() && std::ranges::all_of(value, is_printable) &&
                        trim(value) == value && !value.starts_with("=?base64?");
  return is_plain ? fmt::format("{}: {}", name, value)
                  : fmt::format("{}: =?base64?{}?=", name, sandbox::to_base64(value));
}

}  // namespace

std::optional<Tool> read_tool(const Json& listed, const config::McpServer& server) {
  Tool tool{.name = text_in(listed, "name")};
  // The name is shown on cards, and matched against rules.
  if (tool.name.empty() || tool.name.size() > tool_name_limit ||
      visible_line(tool.name) != tool.name)
    return std::nullopt;
  tool.description =
      shorten(without_credentials(text_in(listed, "description"), server), description_limit);
  if (text_in(listed, "execution", "taskSupport") == "required")
    tool.fault = "it runs only as an MCP task";
  const Json& schema = member(listed, "inputSchema");
  const std::string text = without_credentials(dump_json(schema), server);
  if (text.size() > schema_limit || !Json::accept(text)) return tool;
  tool.schema = text;
  find_header_arguments(schema, {}, tool);
  return tool;
}

std::string name_header(const std::string& name) {
  return header_line("Mcp-Name", name);
}

std::vector<std::string> call_headers(const Tool& tool, const Json& arguments) {
  std::vector<std::string> lines = {name_header(tool.name)};
  for (const auto& [header, path] : tool.header_arguments) {
    const Json* value = &arguments;
    for (const std::string& name : path) {
      value = &member(*value, name);
    }
    if (value->is_string()) lines.push_back(header_line(header, value->get<std::string>()));
    if (value->is_number() || value->is_boolean())
      lines.push_back(header_line(header, dump_json(*value)));
  }
  return lines;
}

}  // namespace galley::mcp
