#pragma once

#include <string>
#include <vector>

namespace galley::sandbox {

/// Where the user's own things are. All paths are absolute, with links resolved.
struct UserFolders {
  std::string home;
  /// The account's home folder, which differs from `home` when HOME is overridden.
  std::string account_home;
  std::string xdg_config;
  std::string xdg_cache;
  std::string galley_config;
  std::string galley_state;

  static UserFolders from_environment();

  /// Returns the paths that stay hidden inside a readable folder: credential stores, with
  /// `tool_credentials`, and Galley's own folders.
  std::vector<std::string> secrets() const;
  /// Returns the files in which package managers keep credentials. The user may open one by name.
  std::vector<std::string> tool_credentials() const;
};

/// Resolves the links in as much of an absolute path as exists.
std::string resolve_links(const std::string& path);

}  // namespace galley::sandbox
