#pragma once

#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {

std::string_view name_of(Confiner confiner);

struct Obstacle {
  Confiner confiner;
  std::string reason;
};

struct ConfinerChoice {
  /// Unset if none works.
  std::optional<Confiner> confiner;
  /// Why each stronger one does not.
  std::vector<Obstacle> obstacles;
};

/// Finds the strongest confiner by running a command under each. If `memory` names a file, the
/// strongest of all is not tried again there while nothing that it depends on has changed. Should
/// it stop working, commands fail rather than run unconfined.
ConfinerChoice choose_confiner(const DraftBackend& draft, const Policy& policy,
                               const std::string& memory = "");

/// What the user can do where namespaces are refused, with the commands. Empty if nothing.
std::string how_to_allow_namespaces();

}  // namespace galley::sandbox
