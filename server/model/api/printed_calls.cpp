#include "model/api/printed_calls.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/api/codec.hpp"

namespace galley::model {
namespace {

constexpr std::string_view hermes_end = "</tool_call>";
constexpr std::string_view function_end = "</function>";
constexpr std::string_view parameter_tag = "<parameter=";
constexpr std::string_view parameter_end = "</parameter>";

/// Drops white space and the prefix, if that comes next.
bool skip(std::string_view& text, std::string_view prefix) {
  const size_t start = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  if (!text.substr(start).starts_with(prefix)) return false;
  text.remove_prefix(start + prefix.size());
  return true;
}

/// Takes all before `end`, or all there is.
std::string_view take_until(std::string_view& text, size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(taken.size());
  return taken;
}

/// Takes JSON up to its closing bracket, since a string in it may hold any tag. If there is no such
/// bracket it takes all before `end_tag`.
std::string_view take_json(std::string_view& text, std::string_view end_tag) {
  int depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < text.size() && (is_in_string || text[at] != '<'); ++at) {
    const char byte = text[at];
    if (is_in_string && byte == '\\') ++at;
    if (byte == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (byte == '{' || byte == '[') ++depth;
    if ((byte == '}' || byte == ']') && --depth == 0) return take_until(text, at + 1);
  }
  return take_until(text, text.find(end_tag));
}

/// A string stands as it is, between the line breaks around it. Any other type is JSON.
Json typed(std::string_view text, const Json& schema) {
  if (text.starts_with('\n')) text.remove_prefix(1);
  if (text.ends_with('\n')) text.remove_suffix(1);
  const Json& type = member(schema, "type");
  if (type.is_null() || std::find(type.begin(), type.end(), "string") != type.end()) return text;
  if (trim(text) == "True" || trim(text) == "False") return trim(text) == "True";
  const Json value = parse_or_null(text);
  return value.is_null() && trim(text) != "null" ? Json(text) : value;
}

/// Each function takes what it understands off the front of the text, and returns no calls if that
/// is not a call to one of the tools.
class Parser {
 public:
  using Calls = std::vector<ToolCall>;

  explicit Parser(const std::vector<ToolSpec>& tools) : tools_(tools) {}

  Calls tagged(std::string_view& text) const {
    skip(text, hermes_tag);
    Calls calls;
    while (skip(text, function_tag)) {
      const Calls next = function(text);
      if (next.empty()) return {};
      calls.push_back(next.front());
    }
    if (calls.empty()) {
      const std::string_view json = take_json(text, hermes_end);
      calls = parse_or_null(json).is_null() ? broken(json) : from_json(parse_json(json));
    }
    skip(text, hermes_end);
    return calls;
  }

  /// A reply that is nothing but a call's JSON, perhaps in a code block.
  Calls bare(std::string_view text) const {
    const bool is_fenced = skip(text, "```json") || skip(text, "```");
    const Json value = parse_or_null(take_json(text, "```"));
    if (is_fenced) skip(text, "```");
    skip(text, hermes_end);
    return trim(text).empty() ? from_json(value) : Calls();
  }

 private:
  const ToolSpec* find(std::string_view name) const {
    const auto tool = std::ranges::find(tools_, name, &ToolSpec::name);
    return tool != tools_.end() ? &*tool : nullptr;
  }

  Calls from_json(const Json& value) const {
    Calls calls;
    for (const Json& item : value.is_array() ? value : Json::array({value})) {
      const std::string name = text_in(item, "name");
      const char* key = item.contains("arguments") ? "arguments" : "parameters";
      if (find(name) == nullptr) return {};
      calls.push_back({.name = name, .arguments = arguments_in(item, key)});
    }
    return calls;
  }

  /// Broken JSON fails as a call, which tells the model to send it again. As text it would end the
  /// turn.
  Calls broken(std::string_view json) const {
    std::string_view rest = json;
    skip(rest, "[");
    if (!skip(rest, "{") || !skip(rest, "\"name\"") || !skip(rest, ":") || !skip(rest, "\""))
      return {};
    const ToolSpec* tool = find(rest.substr(0, rest.find('"')));
    if (tool == nullptr) return {};
    return {{.name = tool->name, .arguments = std::string(json)}};
  }

  /// Qwen has a tag for each argument. Llama has JSON, and at times forgets the `>`.
  Calls function(std::string_view& text) const {
    const ToolSpec* tool = find(trim(take_until(text, text.find_first_of(">{(=,"))));
    if (tool == nullptr) return {};
    take_until(text, text.find_first_not_of(">(=, \n"));
    ToolCall call{.name = tool->name};
    if (text.starts_with('{')) {
      call.arguments = take_json(text, function_end);
      take_until(text, text.find_first_not_of(")>"));
      skip(text, function_end);
      return {call};
    }
    const Json schema = parse_json(tool->parameters);
    Json arguments = Json::object();
    while (skip(text, parameter_tag)) {
      const std::string name(trim(take_until(text, text.find('>'))));
      skip(text, ">");
      arguments[name] = typed(take_value(text), member(schema, "properties", name));
    }
    call.arguments = dump_json(arguments);
    return skip(text, function_end) || skip(text, hermes_end) ? Calls{call} : Calls();
  }

  /// A value may itself hold the closing tag, and a model may forget that tag.
  static std::string_view take_value(std::string_view& text) {
    const size_t next = text.find("\n<parameter=");
    for (size_t end = text.find(parameter_end); end < next;
         end = text.find(parameter_end, end + 1)) {
      std::string_view rest = text.substr(end + parameter_end.size());
      if (!skip(rest, parameter_tag) && !skip(rest, function_end) && !skip(rest, hermes_end))
        continue;
      const std::string_view value = take_until(text, end);
      skip(text, parameter_end);
      return value;
    }
    return take_until(text, std::min(next, text.find(function_end)));
  }

  const std::vector<ToolSpec>& tools_;
};

}  // namespace

bool ends_in_code(std::string_view text) {
  return std::ranges::count(text, '`') % 2 == 1;
}

std::string recover_calls(std::string_view text, const std::vector<ToolSpec>& tools,
                          std::vector<ToolCall>& calls) {
  const Parser parser(tools);
  std::vector<ToolCall> found = parser.bare(text);
  if (!found.empty()) text = "";
  std::string rest;
  for (size_t tags = 0; !text.empty() && tags < call_limit; ++tags) {
    rest += take_until(text, std::min(text.find(hermes_tag), text.find(function_tag)));
    if (text.empty()) break;
    std::string_view after = text;
    const auto more = ends_in_code(rest) ? Parser::Calls() : parser.tagged(after);
    found.insert(found.end(), more.begin(), more.end());
    if (more.empty()) {
      rest += take_until(text, 1);
    } else {
      text = skip(after, response_tag) ? "" : after;
    }
  }
  rest += text;
  const std::vector<ToolCall> native = calls;
  for (ToolCall& call : found) {
    const auto is_it = [&](const ToolCall& other) {
      return other.name == call.name && object_from(other.arguments) == object_from(call.arguments);
    };
    if (calls.size() == call_limit || std::ranges::any_of(native, is_it)) continue;
    call.id = new_call_id();
    calls.push_back(std::move(call));
  }
  return !found.empty() && trim(rest).empty() ? "" : rest;
}

// A small model copies what it is shown. So the example is a real call, and the tag around results
// is not named.
std::string describe_tools(const std::vector<ToolSpec>& tools) {
  std::string schemas;
  for (const ToolSpec& tool : tools) {
    schemas += fmt::format("{{{}}}\n", tool_members(tool, "parameters"));
  }
  const Json schema = parse_json(tools.front().parameters);
  Json example = Json::object();
  for (const Json& name : list_in(schema, "required")) {
    example[name.get<std::string>()] = "example.txt";
  }
  return fmt::format(
      "You can act only through these tools:\n<tools>\n{}</tools>\n\nA call looks like this:\n{}\n"
      "Answer with one call, to whichever tool the task needs, and wait for its result. When the "
      "task is done, answer in words.",
      schemas, print_call({.name = tools.front().name, .arguments = dump_json(example)}));
}

std::string print_call(const ToolCall& call) {
  return fmt::format(R"({}{{"name": {}, "arguments": {}}}{})", hermes_tag, dump_json(call.name),
                     valid_arguments(call.arguments), hermes_end);
}

}  // namespace galley::model
