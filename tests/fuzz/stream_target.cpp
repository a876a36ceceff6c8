// An input is the name of an API, and a response's body.
#include <map>
#include <set>

#include "galley/protocol/json_fields.hpp"
#include "model/api/codec.hpp"
#include "target.hpp"
#include "transcript.hpp"

namespace galley::fuzz {
namespace {

struct Streamed {
  Transcript seen;
  model::Reply reply;
  std::string failure;
};

Streamed stream_in_pieces(const model::ApiCodec& codec, std::string_view body, size_t size) {
  Streamed result;
  const auto reader = codec.reader(result.seen);
  http::EventStream events(codec.framing, [&](const std::string& event) { reader->take(event); });
  try {
    for (size_t at = 0; at < body.size() && !reader->is_done(); at += size) {
      events.feed(body.substr(at, size));
    }
    events.finish();
    result.reply = std::move(*reader).finish();
  } catch (const std::runtime_error& failure) {
    result.failure = failure.what();
  }
  return result;
}

void check_next_request(const model::ApiCodec& codec, const model::Reply& reply) {
  const std::vector<model::Message> history = {{.text = "Go."},
                                               {.role = model::Role::assistant,
                                                .text = reply.text,
                                                .calls = reply.calls,
                                                .provider_state = reply.provider_state}};
  model::EncodedMessages encoded;
  const Json request = parse_or_null(codec.request({{}, {}, {}, history, {}, encoded}));
  require(request.is_object(), "a request that holds the reply is JSON");
  const std::string sent = dump_json(request);
  for (const model::ToolCall& call : reply.calls) {
    require(sent.find(dump_json(call.id)) != std::string::npos, "each call is sent back");
  }
}

void check_stream(std::string_view input) {
  static const std::map<std::string, const model::ApiCodec*> codecs = {
      {"anthropic", &model::anthropic_codec},
      {"chat", &model::chat_codec},
      {"ollama", &model::ollama_codec},
      {"responses", &model::responses_codec}};
  const auto [name, body] = fields_of<2>(input);
  if (!codecs.contains(name)) return;
  const model::ApiCodec& codec = *codecs.at(name);
  const auto [seen, reply, failure] = stream_in_pieces(codec, body, body.size());
  const Streamed cut = stream_in_pieces(codec, body, 1 + body.size() % 7);
  require(cut.seen.with(cut.reply) == seen.with(reply) && cut.failure == failure,
          "it does not matter where a stream is cut");
  if (!failure.empty()) return;

  require(seen.text == reply.text, "the reply's text is what was shown");
  require(reply.finish == model::Finish::complete || reply.calls.empty(), "half a call never runs");
  std::set<std::string> ids = {""};
  for (const model::ToolCall& call : reply.calls) {
    require(ids.insert(call.id).second && !call.name.empty(), "a call has a name and its own id");
  }
  check_next_request(codec, reply);
}

std::string server_sent(const std::string& api, const std::vector<std::string_view>& events) {
  std::string input = api + "\f";
  for (const std::string_view event : events) {
    input += fmt::format("data: {}\n\n", event);
  }
  return input;
}

std::string chat_seed() {
  return server_sent(
      "chat",
      {R"({"choices":[{"delta":{"reasoning":"Hm","reasoning_details":[{"text":"a"}]}}]})",
       R"({"choices":[{"delta":{"content":"\ud83d"}}]})",
       R"({"choices":[{"delta":{"content":"\ude00","tool_calls":[{"index":0,"id":"a"}]}}]})",
       R"({"choices":[{"delta":{"tool_calls":[{"function":{"name":"sh","arguments":"{}"}}]}}]})",
       R"({"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":9}})", "[DONE]"});
}

std::string anthropic_seed() {
  return server_sent(
      "anthropic",
      {R"({"type":"content_block_start","content_block":{"type":"thinking","signature":"s"}})",
       R"({"type":"content_block_start","index":1,"content_block":{"type":"text","text":"So"}})",
       R"({"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a"}})",
       R"({"type":"content_block_delta","index":2,"delta":{"partial_json":"{}"}})",
       R"({"type":"message_delta","delta":{"stop_reason":"tool_use"}})",
       R"({"type":"message_stop"})"});
}

std::string responses_seed() {
  return server_sent(
      "responses",
      {R"({"type":"response.output_text.delta","delta":"So"})",
       R"({"type":"response.output_item.done","item":{"type":"message","id":"m"}})",
       R"({"type":"response.output_item.done","item":{"type":"reasoning"}})",
       R"({"type":"response.output_item.done","item":{"type":"function_call","call_id":"a"}})",
       R"({"type":"response.completed","response":{"output":[]}})"});
}

std::string ollama_seed() {
  return fmt::format(
      "ollama\f{}\n{}",
      R"({"message":{"thinking":"Hm","content":"So","tool_calls":[{"function":{}}]}})",
      R"({"done":true,"done_reason":"stop"})");
}

}  // namespace

Target stream_target() {
  return {"stream",
          check_stream,
          {chat_seed(), anthropic_seed(), responses_seed(),
           "chat\f\uFEFF: ping\r\nevent: error\r\ndata: {\"error\":\r\ndata: 1}\r\n\r\n",
           ollama_seed()}};
}

}  // namespace galley::fuzz
