#pragma once

#include "review/remote.hpp"

namespace galley::checks {

/// What governs the checks of one draft.
struct Environment {
  std::string draft_folder;
  review::SessionRules session;
  /// The settings as they are now, with the session's overrides. Each check has its folder.
  config::Config config;
  /// This names the session's `[environments.NAME]`, or is `none`.
  std::string name;

  /// Changes with the choice of environment, its script and its variables.
  std::string digest() const;
};

/// Asks the process that has the session open, which may be this one, or else the store.
Environment environment_of(const review::Review& review);

std::string draft_folder_of(const review::Review& review);
bool are_configured(const review::Review& review);

}  // namespace galley::checks
