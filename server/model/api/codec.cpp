#include "model/api/codec.hpp"

#include <fmt/ranges.h>

#include <set>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::model {
namespace {

constexpr size_t reply_limit = size_t{32} << 20;

std::string without_spaces(std::string_view json) {
  std::string compact;
  bool is_in_string = false;
  bool is_escaped = false;
  for (const char byte : json) {
    if (is_in_string || (byte != ' ' && byte != '\n')) compact += byte;
    if (byte == '"' && !is_escaped) is_in_string = !is_in_string;
    is_escaped = byte == '\\' && !is_escaped;
  }
  return compact;
}

}  // namespace

void ReplyReader::emit_text(const std::string& text) {
  count(text.size());
  reply_.text += text;
  if (!text.empty()) listener_.on_text(text);
}

void ReplyReader::emit_thought(const std::string& text) {
  count(text.size());
  if (!text.empty()) listener_.on_thought(text);
}

size_t ReplyReader::add_call(ToolCall call) {
  if (reply_.calls.size() == call_limit)
    throw Error("the reply has more than {} calls", call_limit);
  count(call.arguments.size());
  reply_.calls.push_back(std::move(call));
  return reply_.calls.size() - 1;
}

void ReplyReader::count(size_t bytes) {
  size_ += bytes;
  if (size_ > reply_limit) throw Error("the reply is larger than 32 MiB");
}

Reply ReplyReader::finish() && {
  reply_.finish = is_whole() ? finish_.value_or(Finish::complete) : Finish::stopped;
  if (reply_.finish == Finish::complete) {
    reply_.provider_state.data = provider_state();
  } else {
    reply_.calls.clear();
  }
  std::set<std::string> ids;
  for (ToolCall& call : reply_.calls) {
    if (call.id.empty() || !ids.insert(call.id).second) call.id = new_call_id();
    if (call.name.empty()) call.name = "unnamed";
  }
  return std::move(reply_);
}

std::string new_call_id() {
  return random_id().substr(0, 9);
}

const char* role_name(Role role) {
  switch (role) {
    case Role::system:
      return "system";
    case Role::user:
      return "user";
    case Role::assistant:
      return "assistant";
    case Role::tool:
      break;
  }
  return "tool";
}

Json provider_state_of(const Message& message) {
  return message.provider_state.data.empty() ? Json() : parse_or_null(message.provider_state.data);
}

std::string tool_members(const ToolSpec& tool, std::string_view schema_key) {
  return fmt::format(R"("name":{},"description":{},"{}":{})", dump_json(tool.name),
                     dump_json(tool.description), schema_key, without_spaces(tool.parameters));
}

std::string function_tool(const ToolSpec& tool) {
  return fmt::format(R"({{"type":"function","function":{{{}}}}})",
                     tool_members(tool, "parameters"));
}

std::string request_text(const Json& settings, const std::vector<ToolSpec>& tools,
                         std::string (*encode_tool)(const ToolSpec&), std::string_view history_key,
                         const Json& history) {
  std::string text = dump_json(settings);
  text.pop_back();
  std::vector<std::string> encoded;
  std::ranges::transform(tools, std::back_inserter(encoded), encode_tool);
  if (!tools.empty()) text += fmt::format(R"(,"tools":[{}])", fmt::join(encoded, ","));
  return fmt::format(R"({},"{}":{}}})", text, history_key, dump_json(history));
}

Json object_from(std::string_view arguments) {
  Json parsed = parse_or_null(arguments);
  if (!parsed.is_object()) parsed = Json::object();
  return parsed;
}

std::string arguments_in(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_object() ? dump_json(value) : text_in(object, key);
}

std::string valid_arguments(const std::string& arguments) {
  return parse_or_null(arguments).is_object() ? arguments : "{}";
}

std::string data_url(const Image& image) {
  return fmt::format("data:{};base64,{}", image.type, image.base64);
}

}  // namespace galley::model
