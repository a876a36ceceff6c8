#pragma once

#include "agent/turn_driver.hpp"

namespace galley::agent {

struct CallResult {
  std::string text;
  bool failed = false;
  /// The user answered this call by stopping the turn.
  bool stops_turn = false;
  /// The call waits for a background command, so it may well give the same result again.
  bool is_polling = false;
  std::vector<model::Image> images;
};

/// What the loop needs from an agent, which keeps the history.
class LoopHost {
 public:
  virtual ~LoopHost() = default;

  /// Gets the next reply, and adds it to the history.
  virtual model::Reply ask_model(const std::stop_token& stop) = 0;
  /// A failure or refusal is a result too, which tells the model what to do next.
  virtual CallResult run(const model::ToolCall& call, const std::stop_token& stop) = 0;
  virtual void answer(const model::ToolCall& call, CallResult result) = 0;
  /// Adds what the user has said since the last step, and returns whether there was any.
  virtual bool take_steering() = 0;
  /// The model has answered. Returns whether it must go on all the same, to hear its sub-agents or
  /// a hook.
  virtual bool expects_reports() = 0;
};

/// Lets the model work until it answers without calling a tool. If it ends otherwise, some of the
/// last reply's calls may have no answer.
Stop run_loop(LoopHost& host, model::Listener& listener, const std::stop_token& stop);

}  // namespace galley::agent
