#pragma once

#include <nlohmann/json.hpp>

#include <deque>

#include "agent/agent.hpp"
#include "support.hpp"

/// Stand-ins for the three things that a session waits for: its model, its user and its commands.
namespace fakes {

using namespace galley;

inline model::Reply says(std::string text) {
  return {.text = std::move(text)};
}

inline model::Reply calls(const char* tool, const Json& arguments) {
  return {.calls = {{"call", tool, arguments.dump()}}};
}

inline model::Reply writes(const char* path, const char* content) {
  return calls("file_write", {{"path", path}, {"content", content}});
}

inline model::Reply runs(const char* command) {
  return calls("shell_execute", {{"command", command}});
}

/// What a fake model will reply, and what it was last sent. With no reply left it says "Done."
struct Script {
  std::deque<model::Reply> replies;
  std::string last_request;
  size_t requests = 0;
};

class FakeModel final : public model::Model {
 public:
  explicit FakeModel(Script& script) : script_(script) {}

  std::string name() const override { return "fake"; }
  std::int64_t context_size(const std::stop_token& /*stop*/) override { return 0; }
  model::Reply complete(const std::vector<model::Message>& history,
                        const std::vector<model::ToolSpec>& /*tools*/,
                        model::Listener& /*listener*/, const std::stop_token& /*stop*/) override {
    ++script_.requests;
    script_.last_request.clear();
    for (const model::Message& message : history) {
      script_.last_request += message.text + "\n";
    }
    if (script_.replies.empty()) return says("Done.");
    model::Reply reply = std::move(script_.replies.front());
    script_.replies.pop_front();
    return reply;
  }

 private:
  Script& script_;
};

/// Keeps the notices and counts the questions. It agrees to calls, and leaves changes waiting.
class FakeFrontend final : public frontend::Frontend {
 public:
  std::string notices;
  size_t call_questions = 0;
  size_t reviews = 0;
  std::function<frontend::Answer(const frontend::Question&)> on_question = [](const auto&) {
    return frontend::Answer{frontend::Choice::once};
  };

 private:
  void handle(const frontend::Event& event) override {
    if (const auto* notice = std::get_if<frontend::Notice>(&event))
      (notices += notice->text) += '\n';
  }
  frontend::Answer answer(const frontend::Question& question,
                          const std::stop_token& /*stop*/) override {
    if (std::holds_alternative<frontend::CallQuestion>(question)) ++call_questions;
    if (std::holds_alternative<frontend::ReviewQuestion>(question)) ++reviews;
    return on_question(question);
  }
};

/// Starts no process. It keeps each command, and calls `on_run` in its place.
class FakeLauncher final : public process::Launcher {
 public:
  std::vector<sandbox::Command> commands;
  std::function<void()> on_run = [] {};

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& /*output*/,
                       const std::stop_token& stop) override {
    NoBlockingScope::check();
    commands.push_back(command);
    on_run();
    return {stop.stop_requested() ? sandbox::Ending::stopped : sandbox::Ending::exited};
  }
};

}  // namespace fakes
