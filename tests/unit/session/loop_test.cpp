#include "agent/loop.hpp"

#include "fakes.hpp"

namespace loop_tests {
namespace {

using namespace fakes;
using agent::Stop;

/// Logs what the loop does. The tool `fail` fails, `refuse` stops the turn, `stop` is stopped,
/// `poll` waits for a background command, and only `count` gives a new result each time.
class LoopTest : public agent::LoopHost {
 public:
  Stop run(std::deque<model::Reply> replies) {
    replies_ = std::move(replies);
    return agent::run_loop(*this, user, stop_.get_token());
  }

  FakeFrontend user;
  std::string log;
  std::string last_answer;
  int steering_messages = 0;
  int reports = 0;

 private:
  model::Reply ask_model(const std::stop_token& /*stop*/) override {
    log += "ask ";
    model::Reply reply = replies_.front();
    if (replies_.size() > 1) replies_.pop_front();
    return reply;
  }
  agent::CallResult run(const model::ToolCall& call, const std::stop_token& /*stop*/) override {
    log += call.name + " ";
    if (call.name == "stop") stop_.request_stop();
    if (call.name == "count") return {std::to_string(log.size())};
    return {"result", call.name == "fail", call.name == "refuse", call.name == "poll"};
  }
  void answer(const model::ToolCall& /*call*/, agent::CallResult result) override {
    last_answer = std::move(result.text);
  }
  bool take_steering() override { return steering_messages-- > 0; }
  bool expects_reports() override { return reports-- > 0; }

  std::deque<model::Reply> replies_;
  std::stop_source stop_;
};

model::Reply calling(std::initializer_list<const char*> tools) {
  model::Reply reply;
  for (const char* tool : tools) {
    reply.calls.push_back({.name = tool});
  }
  return reply;
}

TEST_CASE_FIXTURE(LoopTest, "the loop runs each call in order until the model answers") {
  CHECK(run({calling({"a", "b"}), calling({"c"}), says("Done.")}) == Stop::done);
  CHECK(log == "ask a b ask c ask ");
  CHECK(user.notices.empty());
}

TEST_CASE_FIXTURE(LoopTest, "a stop answers the running call and skips the rest") {
  const char* tool = "stop";
  SUBCASE("by the stop token") {}
  SUBCASE("as the answer to a question") {
    tool = "refuse";
  }
  CHECK(run({calling({tool, "later"})}) == Stop::cancelled);
  CHECK(log == fmt::format("ask {} ", tool));
  CHECK(last_answer == "result");
}

TEST_CASE_FIXTURE(LoopTest, "one call that keeps failing is warned of, and then ends the turn") {
  CHECK(run({calling({"fail"})}) == Stop::cut_off);
  CHECK(mentions(last_answer, "has now failed 5 times"));
  CHECK(mentions(user.notices, "repeated one failing fail call 5 times"));
}

TEST_CASE_FIXTURE(LoopTest, "a success between failures starts the count again") {
  const model::Reply four = calling({"fail", "fail", "fail", "fail", "ok"});
  CHECK(run({four, four, says("Done.")}) == Stop::done);
}

TEST_CASE_FIXTURE(LoopTest, "the model goes on after its answer for steering and for reports") {
  steering_messages = 1;
  reports = 1;
  CHECK(run({says("Done.")}) == Stop::done);
  CHECK(log == "ask ask ask ");
}

TEST_CASE_FIXTURE(LoopTest, "a model that never answers is cut off at the step limit") {
  CHECK(run({calling({"test", "count"})}) == Stop::cut_off);
  CHECK(mentions(user.notices, "after 1000 steps"));
}

TEST_CASE_FIXTURE(LoopTest, "one call that keeps its result is warned of, and then ends the turn") {
  CHECK(run({calling({"ok"})}) == Stop::cut_off);
  CHECK(mentions(last_answer, "repeated one ok call 8 times"));
  CHECK(mentions(user.notices, "repeated one ok call 8 times"));
}

TEST_CASE_FIXTURE(LoopTest, "a short cycle ends the turn, whatever came before it") {
  CHECK(run({calling({"a", "count"}), calling({"a", "fail", "a"})}) == Stop::cut_off);
  CHECK(mentions(user.notices, "a cycle of 3 calls 8 times"));
}

TEST_CASE_FIXTURE(LoopTest, "polling goes on far longer, but not for ever") {
  CHECK(run({calling({"poll", "ok"})}) == Stop::cut_off);
  CHECK(mentions(last_answer, "Wait longer"));
  CHECK(mentions(user.notices, "a cycle of 2 calls 100 times"));
}

TEST_CASE_FIXTURE(LoopTest, "a message from the user starts the count of repeats again") {
  steering_messages = 1;
  const model::Reply six = calling({"ok", "ok", "ok", "ok", "ok", "ok"});
  CHECK(run({six, six, says("Done.")}) == Stop::done);
}

TEST_CASE_FIXTURE(LoopTest, "a reply that is not complete ends the turn with its cause") {
  CHECK(run({{.finish = model::Finish::out_of_tokens}}) == Stop::out_of_tokens);
  CHECK(run({{.finish = model::Finish::refused}}) == Stop::refused);
  CHECK(run({{.finish = model::Finish::stopped}}) == Stop::cancelled);
  CHECK(mentions(user.notices, "token limit"));
}

}  // namespace
}  // namespace loop_tests
