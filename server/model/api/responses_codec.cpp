// OpenAI's Responses API, with nothing stored on the server.
#include <fmt/core.h>

#include "galley/protocol/json_fields.hpp"
#include "model/api/codec.hpp"
#include "model/catalog/catalog.hpp"

namespace galley::model {
namespace {

/// `item` has what the server added to the call, such as an id of its own.
Json function_call(const ToolCall& call, Json item = Json::object()) {
  item.update({{"type", "function_call"},
               {"call_id", call.id},
               {"name", call.name},
               {"arguments", valid_arguments(call.arguments)}});
  return item;
}

/// The provider state has the reply's items in their order, the calls without their arguments.
void add_reply(Json& input, const Message& message) {
  const Json state = provider_state_of(message);
  if (!state.is_array() && !message.text.empty())
    input.push_back({{"role", "assistant"}, {"content", message.text}});
  auto call = message.calls.begin();
  for (const Json& item : state) {
    if (member(item, "type") != "function_call") {
      input.push_back(item);
    } else if (call != message.calls.end()) {
      input.push_back(function_call(*call++, item));
    }
  }
  for (; call != message.calls.end(); ++call) {
    input.push_back(function_call(*call));
  }
}

Json content_of(const Message& message) {
  if (message.images.empty()) return message.text;
  Json parts = Json::array();
  if (!message.text.empty()) parts.push_back({{"type", "input_text"}, {"text", message.text}});
  for (const Image& image : message.images) {
    parts.push_back({{"type", "input_image"}, {"image_url", data_url(image)}, {"detail", "auto"}});
  }
  return parts;
}

Json settings_of(const Prompt& prompt) {
  const config::Model& model = prompt.model;
  Json settings = {{"model", model.name}, {"stream", true}, {"store", false}};
  if (model.max_tokens != 0) settings["max_output_tokens"] = model.max_tokens;
  if (!model.effort.empty()) settings["reasoning"]["effort"] = model.effort;
  if (prompt.quirks.contains(Quirk::rejects_thinking)) return settings;
  settings["include"].push_back("reasoning.encrypted_content");
  if (!prompt.quirks.contains(Quirk::rejects_summaries)) settings["reasoning"]["summary"] = "auto";
  return settings;
}

std::string encode(const ToolSpec& tool) {
  return fmt::format(R"({{"type":"function","strict":false,{}}})",
                     tool_members(tool, "parameters"));
}

std::string items_of(const Message& message) {
  Json items = Json::array();
  if (message.role == Role::assistant) add_reply(items, message);
  if (message.role == Role::user)
    items.push_back({{"role", "user"}, {"content", content_of(message)}});
  if (message.role == Role::tool) {
    items.push_back({{"type", "function_call_output"},
                     {"call_id", message.call_id},
                     {"output", content_of(message)}});
  }
  return elements_of(items);
}

std::string request(const Prompt& prompt) {
  Json settings = settings_of(prompt);
  std::string instructions;
  for (const Message& message : prompt.history) {
    if (message.role == Role::system) instructions += message.text;
  }
  if (!instructions.empty()) settings["instructions"] = instructions;
  if (!prompt.quirks.contains(Quirk::rejects_cache_marks))
    settings["prompt_cache_key"] =
        fmt::format("galley-{:x}", std::hash<std::string>()(instructions));
  return request_text(settings, prompt.tools, encode, "input",
                      prompt.encoded.of(prompt.history, items_of));
}

class ResponsesReader final : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

  void take(const std::string& event) override {
    if (is_done_ || event == "[DONE]") return;
    const Json data = parse_json(event);
    const std::string type = text_in(data, "type");
    take_usage(member(data, "response", "usage"));
    if (type == "error" || !member(data, "error").is_null()) throw ReportedError(event);
    if (type == "response.failed")
      throw ReportedError(dump_json({{"error", member(data, "response", "error")}}));
    if (type == "response.output_text.delta" || type == "response.refusal.delta") {
      emit_text(text_in(data, "delta"));
      has_streamed_text_ = true;
    }
    if (type == "response.reasoning_summary_text.delta" || type == "response.reasoning_text.delta")
      emit_thought(text_in(data, "delta"));
    if (type == "response.reasoning_summary_part.added" && count_in(data, "summary_index") > 0)
      emit_thought("\n\n");
    if (text_in(data, "item", "type") == "function_call") has_begun_call_ = true;
    if (type == "response.output_item.done") take_item(member(data, "item"));
    if (type == "response.completed" || type == "response.incomplete")
      take_end(member(data, "response"),
               type == "response.completed" && text_in(data, "response", "status") != "incomplete");
  }

 private:
  void take_item(Json item) {
    const std::string type = text_in(item, "type");
    if (type == "function_call") {
      add_call({text_in(item, "call_id"), text_in(item, "name"), arguments_in(item, "arguments")});
      item.erase("arguments");
    } else if (type == "message" && !has_streamed_text_) {
      for (const Json& part : list_in(item, "content")) {
        emit_text(text_in(part, "text") + text_in(part, "refusal"));
      }
    }
    has_text_item_ = has_text_item_ || type == "message";
    if (type == "reasoning" && text_in(item, "encrypted_content").empty()) {
      has_lost_reasoning_ = true;
    } else if (item.is_object()) {
      count(dump_json(item).size());
      items_.push_back(std::move(item));
    }
  }

  void take_usage(const Json& usage) {
    if (!usage.is_object()) return;
    reply_.usage = {.input = count_in(usage, "input_tokens"),
                    .cached = count_in(usage, "input_tokens_details", "cached_tokens"),
                    .output = count_in(usage, "output_tokens"),
                    .cache_written = count_in(usage, "input_tokens_details", "cache_write_tokens")};
    take_stated_cost(reply_.usage, usage);
  }

  void take_end(const Json& response, bool is_complete) {
    // Some servers give the items only here.
    if (items_.empty()) {
      for (const Json& item : list_in(response, "output")) {
        take_item(item);
      }
    }
    const std::string reason = text_in(response, "incomplete_details", "reason");
    if (!is_complete) take_finish_reason(reason.empty() ? "incomplete" : reason);
    is_done_ = true;
  }

  std::string provider_state() const override {
    if (items_.empty() || (has_streamed_text_ && !has_text_item_)) return "";
    Json items = items_;
    // An id would have the server look for the reasoning that went with it, which it has not kept.
    for (Json& item : items) {
      if (has_lost_reasoning_ && member(item, "type") != "reasoning") item.erase("id");
    }
    return dump_json(items);
  }

  Json items_ = Json::array();
  bool has_streamed_text_ = false;
  bool has_text_item_ = false;
  bool has_lost_reasoning_ = false;
};

}  // namespace

const ApiCodec responses_codec = {
    .title = "Responses",
    .url = [](const std::string& base_url) { return base_url + "/responses"; },
    .request = request,
    .reader = make_reader<ResponsesReader>,
    .state_repeats_text = true};

}  // namespace galley::model
