// Ollama's own API. Through the APIs that it copies, a request can neither set the size of the
// context nor stop the oldest messages, the task among them, from being dropped without a word.
#include <map>

#include "galley/protocol/json_fields.hpp"
#include "model/api/codec.hpp"

namespace galley::model {
namespace {

/// The provider state is the reply's thinking.
Json encode(const Message& message) {
  Json encoded = {{"role", role_name(message.role)}, {"content", message.text}};
  if (!message.provider_state.data.empty()) encoded["thinking"] = message.provider_state.data;
  for (const Image& image : message.images) {
    encoded["images"].push_back(image.base64);
  }
  for (const ToolCall& call : message.calls) {
    const Json function = {{"name", call.name}, {"arguments", object_from(call.arguments)}};
    encoded["tool_calls"].push_back({{"id", call.id}, {"function", function}});
  }
  return encoded;
}

std::string request(const Prompt& prompt) {
  const config::Model& model = prompt.model;
  Json settings = {{"model", model.name}, {"stream", true}, {"truncate", false}, {"shift", false}};
  settings["options"]["num_ctx"] = prompt.info.context;
  if (model.max_tokens != 0) settings["options"]["num_predict"] = model.max_tokens;
  if (!model.effort.empty())
    settings["think"] = model.effort == "none" ? Json(false) : Json(model.effort);
  Json messages = Json::array();
  std::map<std::string, std::string> tool_by_call;
  for (const Message& message : prompt.history) {
    messages.push_back(encode(message));
    for (const ToolCall& call : message.calls) {
      tool_by_call[call.id] = call.name;
    }
    if (message.role != Role::tool) continue;
    messages.back()["tool_call_id"] = message.call_id;
    messages.back()["tool_name"] = tool_by_call[message.call_id];
  }
  return request_text(settings, prompt.tools, function_tool, "messages", {elements_of(messages)});
}

class OllamaReader final : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

  void take(const std::string& event) override {
    if (is_done_) return;
    const Json chunk = parse_json(event);
    if (!member(chunk, "error").is_null()) throw ReportedError(event);
    const std::string thought = text_in(chunk, "message", "thinking");
    emit_thought(thought);
    thinking_ += thought;
    emit_text(text_in(chunk, "message", "content"));
    for (const Json& call : list_in(chunk, "message", "tool_calls")) {
      const Json& function = member(call, "function");
      add_call(
          {text_in(call, "id"), text_in(function, "name"), arguments_in(function, "arguments")});
    }
    is_done_ = member(chunk, "done") == true;
    take_finish_reason(text_in(chunk, "done_reason"));
    reply_.usage = {.input = count_in(chunk, "prompt_eval_count"),
                    .output = count_in(chunk, "eval_count")};
  }

 private:
  std::string provider_state() const override { return thinking_; }

  std::string thinking_;
};

}  // namespace

const ApiCodec ollama_codec = {
    .title = "Ollama",
    .url = [](const std::string& base_url) { return without_v1(base_url) + "/api/chat"; },
    .request = request,
    .reader = make_reader<OllamaReader>,
    .framing = http::Framing::lines};

}  // namespace galley::model
