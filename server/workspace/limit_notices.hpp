#pragma once

#include "process/launcher.hpp"
#include "workspace/workspace.hpp"

namespace galley::workspace {

/// Starts commands through another launcher, and leaves a notice when one runs into a limit. Its
/// output says so too, but nobody may be reading that. Any thread may call it.
class LimitNotices final : public process::Launcher {
 public:
  LimitNotices(Workspace& workspace, process::Launcher& launcher)
      : workspace_(workspace), launcher_(launcher) {}

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override;

 private:
  Workspace& workspace_;
  process::Launcher& launcher_;
};

}  // namespace galley::workspace
