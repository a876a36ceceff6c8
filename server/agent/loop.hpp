#pragma once

#include "model/model.hpp"

namespace galley::agent {

struct CallResult {
  std::string text;
  bool failed = false;
  /// The user answered this call by stopping the turn.
  bool stops_turn = false;
};

/// What the loop works with. It keeps the history.
class Host {
 public:
  virtual ~Host() = default;

  /// The reply has joined the history.
  virtual model::Reply ask_model(const std::stop_token& stop) = 0;
  /// A failure or refusal is a result too, which tells the model what to do next.
  virtual CallResult run(const model::ToolCall& call, const std::stop_token& stop) = 0;
  virtual void answer(const model::ToolCall& call, const std::string& text) = 0;
  /// Adds what the user has said since the last step, and returns whether there was any.
  virtual bool take_steering() = 0;
  /// The model has answered. Returns whether it must go on all the same, to hear its sub-agents.
  virtual bool expects_reports() = 0;
};

/// `command_failed` ends a `!command` of the user's own, and never the model's work.
enum class Stop : std::uint8_t { done, out_of_tokens, cut_off, refused, cancelled, command_failed };

/// Lets the model work until it answers without calling a tool. If it ends otherwise, some of the
/// last reply's calls may have no answer.
Stop run_loop(Host& host, model::Listener& listener, const std::stop_token& stop);

}  // namespace galley::agent
