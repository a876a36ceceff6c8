#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "config/editing/section_edit.hpp"

namespace galley::cli::setup {

/// What the user has entered in `galley setup`.
struct Selection {
  /// What `[model]` will name. If it is empty, `[model]` will name nothing.
  std::string choice;
  /// The profile of a server that Galley does not know by name.
  std::optional<config::TextSection> profile;
  /// A key to save, if it is not empty, and the variable that it stands in for.
  std::string key;
  std::string key_variable;
};

/// Returns the configuration as it would be with the selection saved. It changes nothing.
config::Config config_with(const Selection& selection);

struct SavedPaths {
  std::string config;
  /// Empty if there was no key.
  std::string key;
};

SavedPaths save(const Selection& selection);

}  // namespace galley::cli::setup
