#pragma once

#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {

std::string_view name_of(Confiner confiner);

/// Says why a confiner does not work on this machine.
struct Obstacle {
  Confiner confiner;
  std::string reason;
};

struct ConfinerChoice {
  /// The strongest confiner that works, if any does.
  std::optional<Confiner> confiner;
  /// There is one obstacle for each confiner that is stronger than the chosen one.
  std::vector<Obstacle> obstacles;
};

/// Finds the strongest confiner by running a command under each. If `cache_file` is given, success
/// with the first is recorded there to skip later trials. A stale record can only make commands
/// fail, never run unconfined.
ConfinerChoice choose_confiner(const DraftBackend& draft, const Policy& policy,
                               const std::string& cache_file = "");

/// The one-time change to this machine that lets this program make user namespaces.
struct NamespaceFix {
  /// A sentence without its full stop.
  std::string summary;
  /// These are lines for `sh`. There are none if no command here can help.
  std::vector<std::string> commands;
};

/// With `uses_sudo`, each program that needs root's rights is run through `sudo`.
NamespaceFix namespace_fix(bool uses_sudo);
/// Returns advice, with commands, for a user whose system refuses namespaces. It may be empty.
std::string how_to_allow_namespaces();

}  // namespace galley::sandbox
