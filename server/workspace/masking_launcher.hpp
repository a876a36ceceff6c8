#pragma once

#include "process/launcher.hpp"
#include "workspace/project_secrets.hpp"

namespace galley::workspace {

/// Masks a command's output as it comes, and so before anything shows it or cuts it short.
class MaskingLauncher final : public process::Launcher {
 public:
  MaskingLauncher(ProjectSecrets& secrets, process::Launcher& launcher)
      : secrets_(secrets), launcher_(launcher) {}

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override;

 private:
  ProjectSecrets& secrets_;
  process::Launcher& launcher_;
};

}  // namespace galley::workspace
