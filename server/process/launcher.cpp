#include "process/launcher.hpp"

#include "galley/sandbox/program.hpp"

namespace galley::process {

sandbox::Outcome SandboxLauncher::run(const sandbox::Command& command,
                                      const sandbox::OutputSink& output,
                                      const std::stop_token& stop) {
  return sandbox_.run(command, output, stop);
}

sandbox::Outcome HostLauncher::run(const sandbox::Command& command,
                                   const sandbox::OutputSink& output, const std::stop_token& stop) {
  if (kill_ == KillOnCrash::process_group)
    return sandbox::run_tethered(command, environment_, output, stop);
  return sandbox::run_outside(command, environment_, output, stop);
}

}  // namespace galley::process
