#include "galley/sandbox/program.hpp"

#include <unistd.h>

#include "process.hpp"

namespace galley::sandbox {

Outcome run_tethered(const Command& command, const Environment& environment,
                     const OutputSink& output, const std::stop_token& stop) {
  const Pipe tether = Pipe::open();
  Launch launch = tethered_launch(command, environment, tether);
  launch.prepare = [&] { return ::chdir(command.folder.c_str()) == 0; };
  return run_process(launch, output, stop);
}

}  // namespace galley::sandbox
