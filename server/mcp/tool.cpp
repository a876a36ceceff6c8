#include "mcp/tool.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/base64.hpp"
#include "mcp/credentials.hpp"

namespace galley::mcp {
namespace {

constexpr size_t tool_name_limit = 128;
constexpr size_t description_limit = size_t{2} * 1024;
constexpr size_t schema_limit = size_t{32} * 1024;

void find_header_arguments(const Json& schema, const std::vector<std::string>& path,
                           std::vector<HeaderArgument>& found) {
  const std::string header = text_in(schema, "x-mcp-header");
  const bool is_token = header.find_first_of(": \t\r\n") == std::string::npos;
  if (!header.empty() && is_token) found.push_back({"Mcp-Param-" + header, path});
  const Json& properties = member(schema, "properties");
  if (!properties.is_object()) return;
  for (const auto& [name, property] : properties.items()) {
    std::vector<std::string> deeper = path;
    deeper.push_back(name);
    find_header_arguments(property, deeper, found);
  }
}

std::string header_line(std::string_view name, const std::string& value) {
  const auto is_printable = [](char byte) { return byte >= ' ' && byte <= '~'; };
  const bool is_plain = !value.empty() && std::ranges::all_of(value, is_printable) &&
                        trim(value) == value && !value.starts_with("=?base64?");
  return is_plain ? fmt::format("{}: {}", name, value)
                  : fmt::format("{}: =?base64?{}?=", name, sandbox::to_base64(value));
}

std::string describe_bytes(const std::string& type, const std::string& base64) {
  return fmt::format("[{}, {}: not shown]", type.empty() ? "binary" : type,
                     size_text(base64.size() / 4 * 3));
}

std::string text_of_block(const Json& block) {
  const std::string type = text_in(block, "type");
  if (type == "text") return text_in(block, "text");
  if (type == "image" || type == "audio")
    return describe_bytes(text_in(block, "mimeType"), text_in(block, "data"));
  if (type == "resource_link")
    return fmt::format("[link: {} {}]", text_in(block, "name"), text_in(block, "uri"));
  if (type != "resource") return fmt::format("[content of type \"{}\": not shown]", type);
  const Json& resource = member(block, "resource");
  return fmt::format("{}\n{}", text_in(resource, "uri"),
                     resource.contains("blob")
                         ? describe_bytes(text_in(resource, "mimeType"), text_in(resource, "blob"))
                         : text_in(resource, "text"));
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
  const Json& schema = member(listed, "inputSchema");
  const std::string text = without_credentials(dump_json(schema), server);
  if (text.size() > schema_limit || !Json::accept(text)) return tool;
  tool.schema = text;
  find_header_arguments(schema, {}, tool.header_arguments);
  return tool;
}

Outcome read_outcome(const Json& result, const config::McpServer& server) {
  std::vector<std::string> parts;
  bool has_text = false;
  for (const Json& block : list_in(result, "content")) {
    parts.push_back(text_of_block(block));
    has_text = has_text || text_in(block, "type") == "text";
  }
  // A server that sends both says the same twice.
  const Json& structured = member(result, "structuredContent");
  if (!has_text && !structured.is_null()) parts.push_back(dump_json(structured));
  const std::string text = without_credentials(fmt::format("{}", fmt::join(parts, "\n")), server);
  return {text.empty() ? "The tool returned nothing." : text, member(result, "isError") == true};
}

std::vector<std::string> call_headers(const Tool& tool, const Json& arguments) {
  std::vector<std::string> lines = {header_line("Mcp-Name", tool.name)};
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
