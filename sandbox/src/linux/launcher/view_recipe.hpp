#pragma once

#include "linux/host_folders.hpp"
#include "linux/mount_plan.hpp"

namespace galley::sandbox {

/// All that goes into what bubblewrap builds. Commands with equal recipes can use one launcher.
struct ViewRecipe {
  std::string bubblewrap;
  MountPlan mounts;
  HostFolderOverlays overlays;
  bool has_open_network = false;
  /// Every process inherits what follows from these two limits.
  std::uint64_t process_limit = 0;
  std::uint64_t memory_limit = 0;
  /// The launcher outlasts a command. Otherwise it is itself the process 1 of a single one.
  bool is_resident = false;

  bool operator==(const ViewRecipe&) const = default;
};

/// Divides a command's mounts between bubblewrap and the command's process 1.
struct DividedPlan {
  ViewRecipe recipe;
  /// A mount pins its target in an overlay's cache, and ends when the user replaces that target. So
  /// these mounts last only for one command.
  std::vector<Binding> covers;
};

/// Whether a resident launcher would give the command just what a new bubblewrap would.
bool suits_resident_launcher(const LaunchContext& context, const Command& command,
                             const ViewRecipe& recipe);

/// Returns the plan in which bubblewrap makes all mounts, for a single command.
DividedPlan plan_for_single_command(const LaunchContext& context, const Command& command,
                                    const MountPlan& plan);
/// Takes the covers out of such a plan's recipe.
DividedPlan plan_for_resident_launcher(const LaunchContext& context, ViewRecipe recipe);

}  // namespace galley::sandbox
