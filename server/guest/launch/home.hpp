#pragma once

#include "config/guest.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::guest {

/// Returns the real path of the home that a guest keeps across sessions and projects. The folder
/// above it is Galley's own.
std::string home_of(const config::Guest& guest, const sandbox::UserFolders& user);
/// Looks only at whether the login's file exists.
bool has_login(const config::Guest& guest, const sandbox::UserFolders& user);

struct HomeImport {
  /// Where the guest finds its home.
  std::string home_in_sandbox;
  /// The user's links may not lead into these real paths.
  std::vector<std::string> hidden;
  /// No document that holds one of these is copied.
  std::vector<std::string> keys;
  /// These JSON objects are merged in after the guest's own `forced_settings`.
  std::vector<std::string> forced_settings;
};

/// Makes the home, and brings the user's edits since the last call into it. It follows no link in
/// the home. Returns what to tell the user, each thing only the first time.
std::vector<std::string> prepare_home(const config::Guest& guest, const sandbox::UserFolders& user,
                                      const HomeImport& import);

}  // namespace galley::guest
