#pragma once

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::sandbox {

/// What a command sees of this machine besides the draft and the system's folders. Every confiner
/// works from it, so that they all show the same. Its paths are real ones, with links resolved.
struct HostView {
  /// Commands have a private folder in place of each of these.
  std::vector<std::string> replaced;
  /// Unless this is empty, commands find each private folder at its own path below it.
  std::string home_prefix;
  /// These exist, and none lies in another. They include `writable`.
  std::vector<std::string> readable;
  /// These are readable at their real paths alone, since the private caches link into them.
  std::vector<std::string> seeded_caches;
  std::vector<std::string> writable;
  /// These links lie on the way to those paths. Each is mapped to its text.
  std::map<std::string, std::string> links;
  /// These cannot be read, even inside a readable folder.
  std::vector<std::string> hidden;
  std::vector<StandIn> stand_ins;

  /// Whether commands see the real file or folder at a path.
  bool shows(const std::string& path) const;
  bool is_replaced(const std::string& path) const;
  bool is_home_in_place() const { return home_prefix.empty(); }
  /// Returns where commands find the private counterpart of a real path, or else that path.
  std::string in_private_home(const std::string& path) const;
};

/// With a `home_prefix`, no overlay makes the user's caches writable, so they are left out.
HostView view_of_host(const DraftBackend& draft, const Policy& policy, Access access,
                      const std::string& home_prefix = "");

/// Returns the folders of Linux that every command can read, whether or not this machine has them.
const std::vector<std::string>& linux_system_folders();
bool is_system_path(const std::string& path);

}  // namespace galley::sandbox
