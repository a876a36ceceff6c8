#pragma once

#include "config/config.hpp"
#include "galley/sandbox/confiner.hpp"
#include "policy/policy.hpp"

namespace galley::workspace {

/// How the draft is held and commands are confined on this machine.
struct Setup {
  /// The name of the draft's back end.
  std::string draft;
  /// Why an overlay could not be used. Empty if the draft is one.
  std::string why_a_mirror;
  sandbox::ConfinerChoice choice;
  bool is_turned_off = false;
  /// Whether Galley has its own user, mount and network namespace.
  bool has_namespaces = false;
  /// Describes the container or VM in which commands run. Empty for the native runtime.
  std::string machine;

  policy::Protection protection() const;
  /// Whether commands see the draft at the workspace's own path.
  bool is_in_place() const;

  std::string describe_draft() const;
  std::string describe_sandbox() const;
  /// What is not protected, or does not work, beyond the limits of the strongest set-up.
  std::vector<std::string> gaps() const;
  /// The warning that a session starts with. Empty if there is nothing to warn of.
  std::string notice() const;
};

/// Probes the confiners, and makes `policy` use the strongest that works. The result is cached in
/// `cache_file`, unless that is empty.
Setup choose_setup(const sandbox::DraftBackend& draft, std::string why_a_mirror,
                   config::SandboxMode mode, sandbox::Policy& policy,
                   const std::string& cache_file);

}  // namespace galley::workspace
