// Anthropic's Messages API.
#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/api/codec.hpp"
#include "model/endpoint/endpoint.hpp"

namespace galley::model {
namespace {

/// The API needs a limit, so this is the one for a model whose own is unknown.
constexpr std::int64_t default_max_tokens = 32'000;
constexpr std::int64_t most_thinking_budget = 16'000;
constexpr std::int64_t least_thinking_budget = 1024;

/// The API rejects a block of nothing but white space.
void add_text(Json& blocks, const std::string& text) {
  if (!trim(text).empty()) blocks.push_back({{"type", "text"}, {"text", text}});
}

Json tool_use(const ToolCall& call) {
  return {{"type", "tool_use"},
          {"id", call.id},
          {"name", call.name},
          {"input", object_from(call.arguments)}};
}

/// The provider state has the reply's blocks in their order, with a bare `tool_use` in each call's
/// place.
void add_reply(Json& blocks, const Message& message) {
  const Json state = provider_state_of(message);
  if (!state.is_array()) add_text(blocks, message.text);
  auto call = message.calls.begin();
  for (const Json& block : state) {
    const std::string type = text_in(block, "type");
    if (type == "text") {
      add_text(blocks, text_in(block, "text"));
    } else if (type != "tool_use") {
      blocks.push_back(block);
    } else if (call != message.calls.end()) {
      blocks.push_back(tool_use(*call++));
    }
  }
  std::transform(call, message.calls.end(), std::back_inserter(blocks), tool_use);
}

Json blocks_of(const Message& message) {
  Json blocks = Json::array();
  for (const Image& image : message.images) {
    const Json source = {{"type", "base64"}, {"media_type", image.type}, {"data", image.base64}};
    blocks.push_back({{"type", "image"}, {"source", source}});
  }
  if (message.role == Role::tool) {
    add_text(blocks, message.text);
    const Json content = message.images.empty() ? Json(message.text) : blocks;
    blocks.clear();
    blocks.push_back(
        {{"type", "tool_result"}, {"tool_use_id", message.call_id}, {"content", content}});
    // The API takes an error only if it has text, and nothing but text.
    if (message.is_failure && message.images.empty() && !trim(message.text).empty())
      blocks.back()["is_error"] = true;
  } else if (message.role == Role::assistant) {
    add_reply(blocks, message);
  } else {
    add_text(blocks, message.text);
  }
  return blocks;
}

/// The system prompt is no message in this API.
std::string blocks_text_of(const Message& message) {
  return message.role == Role::system ? "" : elements_of(blocks_of(message));
}

std::string blocks_with_cache_mark(const Message& message) {
  Json blocks = blocks_of(message);
  blocks.back()["cache_control"]["type"] = "ephemeral";
  return elements_of(blocks);
}

/// The results of a reply's calls must all be in one message.
std::string messages_of(const Prompt& prompt, bool marks_last_block) {
  const std::vector<Message>& history = prompt.history;
  std::vector<std::string_view> blocks = prompt.encoded.of(history, blocks_text_of);
  while (!blocks.empty() && blocks.back().empty()) {
    blocks.pop_back();
  }
  if (blocks.empty()) return "";
  std::string marked;
  if (marks_last_block) blocks.back() = marked = blocks_with_cache_mark(history[blocks.size() - 1]);
  std::string text;
  std::string_view open_role;
  for (size_t at = 0; at < blocks.size(); ++at) {
    if (blocks[at].empty()) continue;
    const std::string_view role = history[at].role == Role::assistant ? "assistant" : "user";
    if (role == open_role) {
      text += ',';
    } else {
      text += fmt::format(R"({}{{"role":"{}","content":[)", text.empty() ? "" : "]},", role);
    }
    text += blocks[at];
    open_role = role;
  }
  text += "]}";
  return text;
}

std::int64_t reply_limit_of(const config::Model& model, const ModelInfo& info) {
  if (model.max_tokens != 0) return model.max_tokens;
  if (info.max_tokens != 0) return info.max_tokens;
  // A server such as vLLM refuses a request unless the limit fits in the context beside it.
  return info.context == 0 ? default_max_tokens : std::min(default_max_tokens, info.context / 8);
}

Json settings_of(const Prompt& prompt) {
  const auto& [model, info, quirks, history, tools, encoded] = prompt;
  const std::int64_t max_tokens = reply_limit_of(model, info);
  Json settings = {{"model", model.name}, {"stream", true}, {"max_tokens", max_tokens}};
  if (is_on_vertex(model)) {
    settings.erase("model");
    settings["anthropic_version"] = anthropic_version;
  }
  if (!model.effort.empty()) settings["output_config"]["effort"] = model.effort;
  if (quirks.contains(Quirk::rejects_thinking)) return settings;
  if (info.thinking == Thinking::adaptive)
    settings["thinking"] = {{"type", "adaptive"}, {"display", "summarized"}};
  if (info.thinking == Thinking::budgeted && max_tokens / 2 >= least_thinking_budget)
    settings["thinking"] = {{"type", "enabled"},
                            {"budget_tokens", std::min(max_tokens / 2, most_thinking_budget)}};
  return settings;
}

std::string encode(const ToolSpec& tool) {
  return "{" + tool_members(tool, "input_schema") + "}";
}

std::string request(const Prompt& prompt) {
  Json settings = settings_of(prompt);
  Json system = Json::array();
  for (const Message& message : prompt.history) {
    if (message.role == Role::system) add_text(system, message.text);
  }
  // One mark moves with the end of the history. The other outlasts compaction, and serves the
  // next session too.
  const bool has_marks = !prompt.quirks.contains(Quirk::rejects_cache_marks);
  const bool marks_block = has_marks && prompt.quirks.contains(Quirk::rejects_request_cache_mark);
  const std::string messages = messages_of(prompt, marks_block);
  if (has_marks) {
    if (!marks_block) settings["cache_control"]["type"] = "ephemeral";
    if (!system.empty()) system.back()["cache_control"]["type"] = "ephemeral";
  }
  if (!system.empty()) settings["system"] = std::move(system);
  return request_text(settings, prompt.tools, encode, "messages", {messages});
}

class AnthropicReader final : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

  void take(const std::string& event) override {
    if (is_done_) return;
    const Json data = parse_json(event);
    const std::string type = text_in(data, "type");
    const std::int64_t index = count_in(data, "index");
    if (type == "error" || !member(data, "error").is_null()) throw ReportedError(event);
    if (type == "message_start") take_usage(member(data, "message", "usage"));
    if (type == "content_block_start") start(blocks_[index], member(data, "content_block"));
    if (type == "content_block_delta") extend(blocks_[index], member(data, "delta"));
    if (type == "message_delta") {
      take_usage(member(data, "usage"));
      take_finish_reason(text_in(data, "delta", "stop_reason"));
    }
    is_done_ = type == "message_stop";
  }

 private:
  struct Block {
    std::string type;
    /// Of a redacted block, its data.
    std::string text;
    std::string signature;
    /// The position in `reply_.calls`.
    std::optional<size_t> call;
    bool has_streamed_input = false;
  };

  void start(Block& block, const Json& content) {
    block = {.type = text_in(content, "type"), .text = text_in(content, "data")};
    count(sizeof(Block) + block.text.size());
    extend(block, content);
    if (block.type != "tool_use") return;
    block.call = add_call(
        {text_in(content, "id"), text_in(content, "name"), arguments_in(content, "input")});
  }

  void extend(Block& block, const Json& delta) {
    const std::string text = text_in(delta, "text");
    const std::string thought = text_in(delta, "thinking");
    const std::string input = text_in(delta, "partial_json");
    emit_text(text);
    emit_thought(thought);
    block.text += text + thought;
    if (delta.contains("signature")) block.signature = text_in(delta, "signature");
    if (!block.call || input.empty()) return;
    count(input.size());
    std::string& arguments = reply_.calls[*block.call].arguments;
    if (!std::exchange(block.has_streamed_input, true)) arguments.clear();
    arguments += input;
  }

  /// The counts are cumulative, and an event need not have them all.
  void take_usage(const Json& usage) {
    const auto update = [&](std::int64_t& total, const char* key) {
      total = std::max(total, count_in(usage, key));
    };
    update(uncached_, "input_tokens");
    update(reply_.usage.cache_written, "cache_creation_input_tokens");
    update(reply_.usage.cached, "cache_read_input_tokens");
    update(reply_.usage.output, "output_tokens");
    reply_.usage.input = uncached_ + reply_.usage.cache_written + reply_.usage.cached;
  }

  std::string provider_state() const override {
    Json state = Json::array();
    bool has_thought = false;
    for (const auto& [index, block] : blocks_) {
      if (block.type == "text") add_text(state, block.text);
      if (block.type == "tool_use") state.push_back({{"type", block.type}});
      if (block.type == "redacted_thinking")
        state.push_back({{"type", block.type}, {"data", block.text}});
      if (block.type == "thinking") {
        state.push_back(
            {{"type", block.type}, {"thinking", block.text}, {"signature", block.signature}});
      }
      has_thought = has_thought || block.type.ends_with("thinking");
    }
    return has_thought ? dump_json(state) : "";
  }

  std::map<std::int64_t, Block> blocks_;
  std::int64_t uncached_ = 0;
};

}  // namespace

const ApiCodec anthropic_codec = {
    .title = "Anthropic Messages",
    .url = [](const std::string& base_url) { return base_url + "/messages"; },
    .request = request,
    .reader = make_reader<AnthropicReader>,
    .state_repeats_text = true};

}  // namespace galley::model
