#include "confinement/launch.hpp"

#include "confinement/seatbelt.hpp"

namespace galley::sandbox {

std::vector<Confiner> confiners() {
  return {Confiner::seatbelt};
}

std::string probe_cache_key(const DraftBackend& /*draft*/, const Environment& /*environment*/) {
  return "";
}

std::vector<std::string> needed_from_host(const Policy& /*policy*/) {
  return {};
}

Outcome launch(const LaunchContext& context, const Command& command, const OutputSink& output,
               const std::stop_token& stop) {
  // Never one from PATH, which a project could have a say in.
  return launch_with_seatbelt("/usr/bin/sandbox-exec", context, command, output, stop);
}

/// Only an overlay has to know: a mirror can replace a file that is open.
void add_paths_open_below(int /*pid*/, OpenPaths& /*paths*/) {}

}  // namespace galley::sandbox
