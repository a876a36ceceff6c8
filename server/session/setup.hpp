#pragma once

#include "config/config.hpp"
#include "galley/sandbox/confiner.hpp"
#include "policy/policy.hpp"

namespace galley::session {

/// How the draft is held and commands are confined on this machine.
struct Setup {
  std::string draft;
  /// Empty for an overlay.
  std::string why_a_mirror;
  sandbox::ConfinerChoice choice;
  bool is_turned_off = false;
  /// Whether Galley has its own user, mount and network namespace.
  bool has_namespaces = false;

  policy::Protection protection() const;
  /// Whether commands see the draft at the workspace's own path.
  bool is_in_place() const;

  std::string describe_draft() const;
  std::string describe_sandbox() const;
  /// What is not protected, or does not work, beyond the limits of the strongest set-up.
  std::vector<std::string> gaps() const;
  /// For the start of a session. Empty if there is nothing to warn of.
  std::string notice() const;
};

/// Probes the confiners, and makes `policy` use the strongest that works. `memory` is as for
/// `choose_confiner`.
Setup choose_setup(const sandbox::DraftBackend& draft, std::string why_a_mirror,
                   config::SandboxMode mode, sandbox::Policy& policy, const std::string& memory);

}  // namespace galley::session
