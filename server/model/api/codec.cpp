#include "model/api/codec.hpp"

#include <fmt/ranges.h>

#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::model {
namespace {

constexpr size_t reply_limit = size_t{32} << 20;

/// Gateways pass on the words of whichever API is behind them.
const std::map<std::string_view, Finish> finish_by_reason = {
    {"end_turn", Finish::complete},
    {"eos", Finish::complete},
    {"eos_token", Finish::complete},
    {"function_call", Finish::complete},
    {"stop", Finish::complete},
    {"stop_sequence", Finish::complete},
    {"tool_call", Finish::complete},
    {"tool_calls", Finish::complete},
    {"tool_use", Finish::complete},
    {"length", Finish::out_of_tokens},
    {"max_output_tokens", Finish::out_of_tokens},
    {"max_tokens", Finish::out_of_tokens},
    {"model_context_window_exceeded", Finish::out_of_tokens},
    {"model_length", Finish::out_of_tokens},
    {"blocklist", Finish::refused},
    {"content_filter", Finish::refused},
    {"prohibited_content", Finish::refused},
    {"recitation", Finish::refused},
    {"refusal", Finish::refused},
    {"safety", Finish::refused},
    {"spii", Finish::refused},
};

/// After these, the same request may well succeed.
const std::set<std::string_view> reasons_to_ask_again = {
    "function_call_filter", "insufficient_system_resource", "malformed_function_call",
    "network_error", "schema_enforcement_failed"};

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
  has_begun_call_ = true;
  reply_.calls.push_back(std::move(call));
  return reply_.calls.size() - 1;
}

void ReplyReader::take_finish_reason(const std::string& reason) {
  if (reason.empty()) return;
  reply_.finish_reason = shorten(reason, 100);
  // Gemini adds a detail after a colon.
  const std::string word = lower_case(reason.substr(0, reason.find(':')));
  if (reasons_to_ask_again.contains(word)) throw Error("it ended with {}", reply_.finish_reason);
  finish_ = finish_by_reason.contains(word) ? finish_by_reason.at(word) : Finish::unknown;
}

void ReplyReader::count(size_t bytes) {
  size_ += bytes;
  if (size_ > reply_limit) throw Error("the reply is larger than 32 MiB");
}

Reply ReplyReader::finish() && {
  reply_.finish = is_whole() ? finish_.value_or(Finish::complete) : Finish::stopped;
  reply_.has_cut_call = has_begun_call_ && reply_.finish == Finish::out_of_tokens;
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
  const std::string schema = tool.parameters.empty() ? R"({"type":"object","properties":{}})"
                                                     : without_spaces(tool.parameters);
  return fmt::format(R"("name":{},"description":{},"{}":{})", dump_json(tool.name),
                     dump_json(tool.description), schema_key, schema);
}

std::string function_tool(const ToolSpec& tool) {
  return fmt::format(R"({{"type":"function","function":{{{}}}}})",
                     tool_members(tool, "parameters"));
}

std::string elements_of(const Json& array) {
  const std::string text = dump_json(array);
  return text.substr(1, text.size() - 2);
}

std::string request_text(const Json& settings, const std::vector<ToolSpec>& tools,
                         std::string (*encode_tool)(const ToolSpec&), std::string_view history_key,
                         const std::vector<std::string_view>& history) {
  std::string text = dump_json(settings);
  text.pop_back();
  std::vector<std::string> encoded;
  std::ranges::transform(tools, std::back_inserter(encoded), encode_tool);
  if (!tools.empty()) text += fmt::format(R"(,"tools":[{}])", fmt::join(encoded, ","));
  text += fmt::format(R"(,"{}":[)", history_key);
  std::string_view comma;
  for (const std::string_view elements : history) {
    if (!elements.empty()) text.append(std::exchange(comma, ",")).append(elements);
  }
  text += "]}";
  return text;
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
