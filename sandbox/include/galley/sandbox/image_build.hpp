#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "galley/sandbox/access_requests.hpp"
#include "galley/sandbox/machine.hpp"

namespace galley::sandbox {

/// What the steps of a Dockerfile may reach.
struct BuildAccess {
  /// Only the hosts, the ports and the openness of these count.
  Rules rules;
  /// If this is set, a connection to any other host waits here for an answer.
  AccessRequests* requests = nullptr;
};

struct BuildSpec {
  /// The result is given the name `image`.
  ContainerOptions container;
  /// These are further options for the engine's `build`.
  std::vector<std::string> options;
  std::string context;
  BuildAccess access;
  /// The build keeps temporary files below this folder, which commands must not reach.
  std::string state_folder;
};

struct BuildResult {
  Outcome outcome;
  std::vector<Refusal> refusals;
};

/// Builds an image. Its `RUN` steps have no network but Galley's proxy, while the engine itself
/// fetches what `FROM` and `ADD` name. Throws, having built nothing, if that cannot be arranged.
BuildResult build_image(const BuildSpec& spec, const OutputSink& output,
                        const std::stop_token& stop);

}  // namespace galley::sandbox
