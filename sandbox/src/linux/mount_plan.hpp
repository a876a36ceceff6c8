#pragma once

#include <string>
#include <vector>

#include "confinement/launch_context.hpp"
#include "linux/binding.hpp"

namespace galley::sandbox {

/// The file system that one command sees. It has nothing else.
struct MountPlan {
  std::string temp;
  /// Maps the path of each link to its text.
  std::map<std::string, std::string> links;
  /// Bindings are applied in order, so a later one may narrow an earlier one.
  std::vector<Binding> bindings;
  /// These bind the private home in the place of the real one.
  std::vector<Binding> private_folders;
  /// These repeat each binding and hidden path that lies in `private_folders`, at the path that the
  /// private home has outside the sandbox. Bubblewrap leaves those to `mount_in_private_home`.
  std::vector<Binding> home_mounts;
  std::vector<std::string> hidden_folders;
  std::vector<std::string> hidden_files;
  bool as_root = false;

  bool operator==(const MountPlan&) const = default;
};

/// Plans bubblewrap's mounts on the paths that exist now. Mounting on others would create them.
MountPlan plan_mounts(const LaunchContext& context, const Command& command);
/// Plans only the mounts inside the workspace, for a command that runs without bubblewrap.
MountPlan plan_layer_mounts(const LaunchContext& context, const Command& command);

/// Returns the folder above `path`, such as /tmp, of which commands get a private one, or "".
std::string_view replaced_folder_of(std::string_view path);

/// With `is_resident`, bubblewrap's program is a launcher that confines each command itself.
/// Otherwise that program becomes one command's process 1.
std::vector<std::string> bubblewrap_options(const MountPlan& plan, bool is_resident);

}  // namespace galley::sandbox
