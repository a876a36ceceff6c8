#include "model/api/text_filter.hpp"
#include "support.hpp"

using namespace galley::model;

namespace {

const std::vector<ToolSpec>& tools() {
  static const std::vector<ToolSpec> all = {
      {"sh", "", R"({"properties":{"cmd":{"type":"string"},"n":{"type":"integer"},
                     "bg":{"type":"boolean"},"list":{"type":"array"}}})"}};
  return all;
}

struct Seen : Listener {
  void on_text(std::string_view piece) override { text += piece; }
  void on_thought(std::string_view piece) override { thought += piece; }
  void on_notice(std::string_view /*text*/) override {}

  std::string text;
  std::string thought;
};

/// "thought|text|calls", which has to be the same in pieces of any size.
std::string filtered(const std::string& written, bool opens_thinking = false,
                     const Reply& given = {}) {
  std::string first;
  for (size_t size = 1; size <= written.size(); ++size) {
    Seen seen;
    TextFilter filter(seen, tools(), opens_thinking);
    for (size_t at = 0; at < written.size(); at += size) {
      filter.on_text(written.substr(at, size));
    }
    Reply reply = given;
    filter.finish(reply);
    REQUIRE(reply.text == seen.text);
    std::string outcome = seen.thought + "|" + seen.text + "|";
    for (const ToolCall& call : reply.calls) {
      outcome += call.name + call.arguments;
    }
    if (size == 1) first = outcome;
    REQUIRE(outcome == first);
  }
  return first;
}

constexpr const char* hermes = R"(<tool_call>{"name":"sh","arguments":{"cmd":"ls"}}</tool_call>)";

}  // namespace

TEST_CASE("printed calls are recovered in each form") {
  for (const char* written :
       {hermes, R"(<tool_call>{"name":"sh","arguments":{"cmd":"ls"}})",
        R"(<tool_call>[{"name":"sh","arguments":{"cmd":"ls"}}]</tool_call>)",
        R"({"name": "sh", "parameters": {"cmd": "ls"}})",
        "```json\n{\n  \"name\": \"sh\", \"arguments\": {\"cmd\": \"ls\"}}\n```",
        R"(<function=sh>{"cmd":"ls"}</function>)", R"(<function=sh{"cmd":"ls"}></function>)",
        "<tool_call>\n<function=sh>\n<parameter=cmd>\nls\n</parameter>\n</function>\n</tool_call>",
        "<function=sh>\n<parameter=cmd>\nls\n</parameter>\n</function>\n</tool_call>",
        "<function=sh>\n<parameter=cmd>\nls\n</function>"}) {
    CAPTURE(written);
    CHECK(filtered(written) == R"(||sh{"cmd":"ls"})");
  }
}

TEST_CASE("the text around printed calls stays") {
  CHECK(filtered(std::string("One. ") + hermes + "Two." + hermes) ==
        R"(|One. Two.|sh{"cmd":"ls"}sh{"cmd":"ls"})");
}

TEST_CASE("a made-up result is dropped, with all that builds on it") {
  CHECK(filtered(hermes + std::string("\n<tool_response>a</tool_response>") + hermes + "Done.") ==
        R"(||sh{"cmd":"ls"})");
}

TEST_CASE("printed arguments take the types of the schema") {
  CHECK(filtered("<function=sh><parameter=cmd>\n 12\n\n</parameter><parameter=n>12</parameter>"
                 "<parameter=bg>True</parameter><parameter=list>[1]</parameter></function>") ==
        R"(||sh{"bg":true,"cmd":" 12\n","list":[1],"n":12})");
}

TEST_CASE("a printed argument may hold the tags") {
  CHECK(filtered(R"(<tool_call>{"name":"sh","arguments":{"cmd":"}</tool_call>"}}</tool_call>)") ==
        R"(||sh{"cmd":"}</tool_call>"})");
  CHECK(filtered("<function=sh><parameter=cmd>a</parameter>b</parameter></function>") ==
        R"(||sh{"cmd":"a</parameter>b"})");
}

TEST_CASE("what is no call to a known tool stays text") {
  for (const std::string& written : std::vector<std::string>{
           R"(<tool_call>{"name":"rm","arguments":{}}</tool_call>)", "<function=rm></function>",
           "<function=sh><parameter=cmd>rm -rf /tm", R"({"name": "Ada"})", "a < b <tool", "{",
           R"({"name":"sh","arguments":{}} is how it looks)", "Close it with `</think>`.",
           std::string("Write `") + hermes + "`.", std::string("So:\n```\n") + hermes + "\n```"}) {
    CHECK(filtered(written) == "|" + written + "|");
  }
}

TEST_CASE("a printed call does not run if it was cut off, nor twice") {
  CHECK(filtered(hermes, false, {.finish = Finish::out_of_tokens}) == "||");
  CHECK(filtered(hermes, false, {.calls = {{"1", "sh", R"({ "cmd":"ls"})"}}}) ==
        R"(||sh{ "cmd":"ls"})");
}

TEST_CASE("a printed call with broken JSON becomes a call that will fail") {
  CHECK(filtered(R"(<tool_call>{"name":"sh","arguments":{cmd}}</tool_call>)") ==
        R"(||sh{"name":"sh","arguments":{cmd}})");
}

TEST_CASE("thinking is told from text") {
  CHECK(filtered("\n<think>a < b</think>\n\nYes.") == "a < b|Yes.|");
  CHECK(filtered(std::string("<think>") + hermes + "</think>No.") == hermes + std::string("|No.|"));
  CHECK(filtered("Hm.</think>Yes.", true) == "Hm.|Yes.|");
  CHECK(filtered("Yes.", true) == "Yes.|Yes.|");
}

TEST_CASE("thinking without its opening tag stays out of the history, and is then expected") {
  Seen seen;
  TextFilter filter(seen, tools(), false);
  filter.on_text("Hm.</think>\nYes.");
  Reply reply;
  filter.finish(reply);
  CHECK(reply.text == "Yes.");
  CHECK(filter.opens_thinking());
}
