#include "confinement/launch.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "confinement/seatbelt.hpp"

namespace galley::sandbox {
namespace {

std::vector<std::string> darwin_folders() {
  std::vector<std::string> folders;
  for (const int name : {_CS_DARWIN_USER_TEMP_DIR, _CS_DARWIN_USER_CACHE_DIR}) {
    std::array<char, PATH_MAX> path{};
    if (::confstr(name, path.data(), path.size()) > 0) folders.emplace_back(path.data());
  }
  return folders;
}

}  // namespace

std::vector<Confiner> confiners() {
  return {Confiner::seatbelt};
}

std::string probe_cache_key(const DraftBackend& /*draft*/, const Environment& /*environment*/) {
  return "";
}

Outcome launch(const LaunchContext& context, const Command& command, const OutputSink& output,
               const std::stop_token& stop) {
  // Never one from PATH, which a project could have a say in.
  return launch_with_seatbelt({"/usr/bin/sandbox-exec", darwin_folders()}, context, command, output,
                              stop);
}

/// Only an overlay has to know: a mirror can replace a file that is open.
void add_paths_open_below(int /*pid*/, OpenPaths& /*paths*/) {}

}  // namespace galley::sandbox
