// Runs a command without a sandbox.
#include <unistd.h>

#include "galley/sandbox/sandbox.hpp"
#include "process.hpp"

namespace galley::sandbox {

Outcome run_outside(const Command& command, const Environment& environment,
                    const OutputSink& output, const std::stop_token& stop, KillOnCrash kill) {
  const Pipe tether = Pipe::open();
  Launch launch = kill == KillOnCrash::process_group ? tethered_launch(command, environment, tether)
                                                     : plain_launch(command, environment);
  launch.prepare = [&](SetupStep& step) {
    return step.begin("enter ", command.folder.c_str()) && ::chdir(command.folder.c_str()) == 0;
  };
  return run_process(launch, output, stop);
}

}  // namespace galley::sandbox
