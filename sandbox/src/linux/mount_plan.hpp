#pragma once

#include <string>
#include <vector>

#include "confinement/launch_context.hpp"

namespace galley::sandbox {

struct HostEntry {
  std::string path;
  /// Empty unless the entry is a link.
  std::string link_target;
};

struct Binding {
  std::string source;
  std::string target;
  bool writable = false;
};

/// The file system that one command sees: the host's, read-only, with these differences.
struct MountPlan {
  /// If this is not empty, the command sees only these entries of the host's root folder.
  std::vector<HostEntry> system_entries;
  std::string temp;
  /// If set, this folder is rebuilt from `home_entries`, so that new caches can be mounted in it.
  std::string home;
  std::vector<HostEntry> home_entries;
  /// Bindings are applied in order, so a later one may narrow an earlier one.
  std::vector<Binding> bindings;
  std::vector<std::string> hidden_folders;
  std::vector<std::string> hidden_files;
  std::string working_folder;
  bool as_root = false;
};

/// Plans bubblewrap's mounts on the paths that exist now. Mounting on others would create them.
MountPlan plan_mounts(const LaunchContext& context, const Command& command);
/// Plans only the mounts inside the workspace, for a command that runs without bubblewrap.
MountPlan plan_layer_mounts(const LaunchContext& context, const Command& command);

/// Returns the folder above `path`, such as /tmp, of which commands get a private one, or "".
std::string_view replaced_folder_of(std::string_view path);

std::vector<std::string> bubblewrap_options(const MountPlan& plan);

}  // namespace galley::sandbox
