// OpenAI's Chat Completions, as the many servers that copy it speak it.
#include <map>

#include "galley/protocol/json_fields.hpp"
#include "model/api/codec.hpp"
#include "model/api/printed_calls.hpp"
#include "model/catalog/catalog.hpp"

namespace galley::model {
namespace {

Json content_of(const Message& message) {
  if (message.images.empty())
    return message.text.empty() && !message.calls.empty() ? Json() : Json(message.text);
  Json parts = Json::array();
  if (!message.text.empty()) parts.push_back({{"type", "text"}, {"text", message.text}});
  for (const Image& image : message.images) {
    parts.push_back({{"type", "image_url"}, {"image_url", {{"url", data_url(image)}}}});
  }
  return parts;
}

Json encode(const ToolCall& call, const Json& extra, const Quirks& quirks) {
  const Json function = {{"name", call.name}, {"arguments", valid_arguments(call.arguments)}};
  Json encoded = {{"id", call.id}, {"type", "function"}, {"function", function}};
  if (!extra.is_null()) {
    encoded["extra_content"] = extra;
  } else if (quirks.contains(Quirk::signs_calls)) {
    encoded["extra_content"]["google"]["thought_signature"] = "skip_thought_signature_validator";
  }
  return encoded;
}

/// The provider state has the reasoning `fields` of the message, and the `extras` of its calls by
/// position.
Json encode(const Message& message, const Quirks& quirks) {
  const Json state = provider_state_of(message);
  Json encoded = {{"role", role_name(message.role)}, {"content", content_of(message)}};
  if (message.role == Role::tool) encoded["tool_call_id"] = message.call_id;
  if (message.role == Role::assistant && quirks.contains(Quirk::wants_reasoning))
    encoded["reasoning_content"] = "";
  if (member(state, "fields").is_object() && !quirks.contains(Quirk::rejects_reasoning))
    encoded.update(member(state, "fields"));
  for (size_t at = 0; at < message.calls.size(); ++at) {
    const Json& extra = member(state, "extras", std::to_string(at));
    // Gemini signs only the first call of a reply.
    encoded["tool_calls"].push_back(encode(message.calls[at], extra, at == 0 ? quirks : Quirks()));
  }
  return encoded;
}

/// Unlike a mark on the whole request, one on a part works with each of OpenRouter's providers.
std::string with_cache_mark(Json message) {
  Json& content = message["content"];
  if (content.is_string() && !content.get_ref<const std::string&>().empty())
    content = Json::array({{{"type", "text"}, {"text", content}}});
  if (content.is_array()) content.back()["cache_control"]["type"] = "ephemeral";
  return dump_json(message);
}

/// Gemini refuses an object without properties, but takes a tool without a schema.
std::string encode_tool(const ToolSpec& tool) {
  if (!tool.parameters.empty()) return function_tool(tool);
  const Json function = {{"name", tool.name}, {"description", tool.description}};
  return dump_json({{"type", "function"}, {"function", function}});
}

std::string request(const Prompt& prompt) {
  const auto& [model, info, quirks, history, tools, encoded] = prompt;
  Json settings = {{"model", model.name}, {"stream", true}};
  if (!quirks.contains(Quirk::rejects_stream_options))
    settings["stream_options"]["include_usage"] = true;
  if (model.max_tokens != 0) {
    const bool is_renamed = quirks.contains(Quirk::renamed_max_tokens);
    settings[is_renamed ? "max_completion_tokens" : "max_tokens"] = model.max_tokens;
  }
  if (quirks.contains(Quirk::lacks_tools)) settings["stop"].push_back(response_tag);
  if (!model.effort.empty()) settings["reasoning_effort"] = model.effort;
  if (quirks.contains(Quirk::tools_or_reasoning)) settings["reasoning_effort"] = "none";
  std::vector<std::string_view> messages = encoded.of(
      history, [&](const Message& message) { return dump_json(encode(message, prompt.quirks)); });
  std::string first;
  std::string last;
  if (quirks.contains(Quirk::wants_cache_marks) && !quirks.contains(Quirk::rejects_cache_marks)) {
    messages.front() = first = with_cache_mark(encode(history.front(), quirks));
    messages.back() = last = with_cache_mark(encode(history.back(), quirks));
  }
  return request_text(settings, tools, encode_tool, "messages", messages);
}

void append(Json& object, const char* key, const std::string& more) {
  if (!object[key].is_string()) object[key] = "";
  object[key].get_ref<std::string&>() += more;
}

class ChatReader final : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

  void take(const std::string& event) override {
    is_done_ = is_done_ || event == "[DONE]";
    if (is_done_) return;
    const Json chunk = parse_json(event);
    take_usage(member(chunk, "usage"));
    take_usage(member(chunk, "x_groq", "usage"));
    if (chunk.is_array() || !member(chunk, "error").is_null() || member(chunk, "object") == "error")
      throw ReportedError(event);
    const Json& choices = list_in(chunk, "choices");
    if (choices.empty()) return;
    take_delta(member(choices.front(), "delta"));
    const std::string reason = text_in(choices.front(), "finish_reason");
    if (reason == "error") throw ReportedError(dump_json(choices.front()));
    take_finish_reason(reason);
  }

 private:
  std::string provider_state() const override { return state_.is_null() ? "" : dump_json(state_); }

  void take_usage(const Json& usage) {
    if (!usage.is_object()) return;
    reply_.usage = {
        .input = count_in(usage, "prompt_tokens"),
        .cached = std::max(count_in(usage, "prompt_tokens_details", "cached_tokens"),
                           count_in(usage, "prompt_cache_hit_tokens")),
        .output = count_in(usage, "completion_tokens"),
        .cache_written = count_in(usage, "prompt_tokens_details", "cache_write_tokens")};
    take_stated_cost(reply_.usage, usage);
  }

  void take_delta(const Json& delta) {
    const char* field =
        text_in(delta, "reasoning_content").empty() ? "reasoning" : "reasoning_content";
    if (const std::string thought = text_in(delta, field); !thought.empty()) {
      emit_thought(thought);
      append(state_["fields"], field, thought);
    }
    for (const Json& detail : list_in(delta, "reasoning_details")) {
      take_detail(detail);
    }
    for (const Json& part : list_in(delta, "content")) {
      for (const Json& thought : list_in(part, "thinking")) {
        emit_thought(text_in(thought, "text"));
      }
      emit_text(text_in(part, "text"));
    }
    emit_text(text_in(delta, "content") + text_in(delta, "refusal"));
    for (const Json& call : list_in(delta, "tool_calls")) {
      take_call(call);
    }
    if (const Json& legacy = member(delta, "function_call"); legacy.is_object())
      take_call({{"index", 0}, {"function", legacy}});
  }

  /// OpenRouter streams a block of reasoning in pieces, and wants it back whole.
  void take_detail(const Json& piece) {
    if (!piece.is_object()) return;
    count(dump_json(piece).size());
    Json& details = state_["fields"]["reasoning_details"];
    const char* key = member(piece, "type") == "reasoning.summary" ? "summary" : "text";
    const bool continues = !details.empty() && member(piece, "type") != "reasoning.encrypted" &&
                           member(details.back(), "type") == member(piece, "type") &&
                           member(details.back(), "index") == member(piece, "index");
    if (!continues) return details.push_back(piece);
    append(details.back(), key, text_in(piece, key));
    if (!text_in(piece, "signature").empty()) details.back()["signature"] = piece["signature"];
  }

  /// Servers differ: some give every call the same index, some none, and some no id.
  size_t position_of(const Json& delta) {
    const std::string id = text_in(delta, "id");
    const bool has_name = !text_in(delta, "function", "name").empty();
    const std::int64_t index = count_in(delta, "index");
    if (const auto known = call_by_index_.find(index); known != call_by_index_.end()) {
      const ToolCall& call = reply_.calls[known->second];
      const bool begins =
          has_name && !call.name.empty() &&
          (!member(delta, "index").is_number() || parse_or_null(call.arguments).is_object());
      if (id.empty() ? !begins : id == call.id) return known->second;
    }
    return call_by_index_[index] = add_call({.id = id});
  }

  void take_call(const Json& delta) {
    const size_t position = position_of(delta);
    ToolCall& call = reply_.calls[position];
    if (call.name.empty()) call.name = text_in(delta, "function", "name");
    const std::string more = arguments_in(member(delta, "function"), "arguments");
    count(more.size());
    call.arguments += more;
    if (const Json& extra = member(delta, "extra_content"); extra.is_object())
      state_["extras"][std::to_string(position)] = extra;
  }

  /// The position in `reply_.calls` of each index that the server uses.
  std::map<std::int64_t, size_t> call_by_index_;
  Json state_;
};

}  // namespace

const ApiCodec chat_codec = {
    .title = "Chat Completions",
    .url = [](const std::string& base_url) { return base_url + "/chat/completions"; },
    .request = request,
    .reader = make_reader<ChatReader>};

}  // namespace galley::model
