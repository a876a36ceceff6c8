#pragma once

#include "agent/agent.hpp"

namespace galley::session {

/// A command or a sub-agent that is running.
struct BackgroundWork {
  /// Such as `3` for a command, or `@tests` for a sub-agent.
  std::string id;
  std::string title;
  /// Set for a sub-agent.
  std::optional<std::int64_t> tokens;

  bool is_subagent() const { return tokens.has_value(); }
};

std::vector<BackgroundWork> list_work(agent::Agent& agent);
/// Stops it because the user asks, without waiting. Returns whether it was running.
bool stop_work(agent::Agent& agent, const std::string& id);

}  // namespace galley::session
