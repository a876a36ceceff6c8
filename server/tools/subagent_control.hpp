#pragma once

#include <string>

namespace galley::tools {

struct SubagentTask {
  std::string name;
  std::string task;
  bool in_background = false;
};

/// What the tools can do with an agent's sub-agents. Neither method waits, since a sub-agent's
/// report joins the conversation when it is ready.
class SubagentControl {
 public:
  virtual ~SubagentControl() = default;

  virtual void start(const SubagentTask& task) = 0;
  /// Makes the agent's next step wait for all that are running, and returns how many that is.
  virtual size_t await_all() = 0;
};

}  // namespace galley::tools
