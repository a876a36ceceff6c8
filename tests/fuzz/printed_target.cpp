// An input is a reply's text, and anything at all for a template that opens the thinking.
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "galley/protocol/json.hpp"
#include "model/api/printed_calls.hpp"
#include "model/api/text_filter.hpp"
#include "target.hpp"
#include "transcript.hpp"

namespace galley::fuzz {
namespace {

struct Filtered {
  Transcript seen;
  model::Reply reply;
};

Filtered filter_in_pieces(std::string_view text, size_t size, bool opens_thinking) {
  const std::vector<model::ToolSpec> tools = {
      {"sh", "", R"({"properties":{"cmd":{"type":"string"},"n":{"type":"integer"}}})"}};
  Filtered result;
  model::TextFilter filter(result.seen, tools, opens_thinking);
  for (size_t at = 0; at < text.size(); at += size) {
    filter.on_text(text.substr(at, size));
  }
  filter.finish(result.reply);
  return result;
}

void check_as_argument(const std::string& text) {
  const std::string arguments = dump_json({{"cmd", text}});
  const std::string printed = model::print_call({.name = "sh", .arguments = arguments});
  const model::Reply reply = filter_in_pieces(printed, printed.size(), false).reply;
  require(reply.text.empty() && reply.calls.size() == 1 && reply.calls[0].arguments == arguments,
          "a printed call is recovered, whatever its argument holds");
}

void check_printed(std::string_view input) {
  const auto fields = fields_of<2>(input);
  const std::string text = to_utf8(fields[0]);
  const bool opens_thinking = !fields[1].empty();
  const auto [seen, reply] = filter_in_pieces(text, text.size(), opens_thinking);
  for (const size_t size : {size_t{1}, 2 + text.size() % 11}) {
    const Filtered cut = filter_in_pieces(text, size, opens_thinking);
    require(cut.seen.with(cut.reply) == seen.with(reply), "it does not matter where text is cut");
  }
  require(seen.text.ends_with(reply.text), "the history has only what the user has seen");
  for (const model::ToolCall& call : reply.calls) {
    require(call.name == "sh" && !call.id.empty(), "only calls to known tools are recovered");
  }
  if (!has_any(text, "<{")) require(trim(reply.text) == trim(text), "prose is left alone");
  check_as_argument(text);
}

}  // namespace

Target printed_target() {
  return {"printed",
          check_printed,
          {R"(So: <tool_call>{"name":"sh","arguments":{"cmd":"ls"}}</tool_call><tool_response>)",
           "<think>a < b</think>\n```json\n[{\"name\": \"sh\", \"parameters\": {}}]\n```",
           "<function=sh>\n<parameter=cmd>\nls\n</parameter><parameter=n>1</parameter></function>",
           R"(`<function=sh>` <function=sh{"cmd":"ls"}></function>)", "Hm.</think>Yes.\fopens"}};
}

}  // namespace galley::fuzz
