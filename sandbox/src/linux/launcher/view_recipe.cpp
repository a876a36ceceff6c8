#include "linux/launcher/view_recipe.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "confinement/launch.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "linux/launcher/messages.hpp"
#include "machine/executor_program.hpp"

namespace galley::sandbox {
namespace {

/// Each overlay of a resident launcher costs a descriptor, and a refresh for every command.
constexpr size_t resident_overlay_limit = 64;

/// Bubblewrap shows the terminal of its standard output as /dev/console.
bool writes_to_terminal(const Command& command) {
  return command.terminal || (command.inherits_stdio && ::isatty(STDOUT_FILENO) != 0);
}

/// What a command's process 1 mounts there would hide such a path.
bool is_in_command_mounts(const std::string& path) {
  return is_within(path, "/dev") || is_within(path, "/proc");
}

}  // namespace

bool suits_resident_launcher(const LaunchContext& context, const Command& command,
                             const ViewRecipe& recipe) {
  // A launcher that is not static would pin libraries in their overlay, unknown to `ViewStamp`.
  if (context.launchers == nullptr || context.launchers->is_refused() ||
      !embedded_executor().is_static || !can_mount_home_in_place(context.draft))
    return false;
  const MountPlan& mounts = recipe.mounts;
  return !writes_to_terminal(command) &&
         recipe.overlays.folders().size() <= resident_overlay_limit &&
         std::ranges::none_of(mounts.bindings, is_in_command_mounts, &Binding::target) &&
         std::ranges::none_of(mounts.private_folders, is_in_command_mounts, &Binding::target) &&
         std::ranges::none_of(std::views::keys(mounts.links), is_in_command_mounts);
}

DividedPlan plan_for_single_command(const LaunchContext& context, const Command& command,
                                    const MountPlan& plan) {
  const auto bubblewrap = find_program("bwrap", context.policy.environment);
  if (!bubblewrap) throw Error("there is no bwrap on PATH");
  const Rules& rules = context.policy.rules;
  return {.recipe = {.bubblewrap = *bubblewrap,
                     .mounts = plan,
                     .overlays = HostFolderOverlays(context, command, plan),
                     .has_open_network = rules.network == Openness::open,
                     .process_limit = rules.limits.processes,
                     .memory_limit = rules.limits.memory_bytes}};
}

DividedPlan plan_for_resident_launcher(const LaunchContext& context, ViewRecipe recipe) {
  MountPlan& mounts = recipe.mounts;
  std::vector<Binding> covers;
  for (Binding& binding : std::exchange(mounts.bindings, {})) {
    if (!binding.is_cover) {
      mounts.bindings.push_back(std::move(binding));
    } else if (is_private(binding, context)) {
      // A protected path of the draft is covered with itself.
      covers.push_back({.source = binding.target, .target = binding.target});
    } else {
      const std::string name = std::to_string(mounts.bindings.size());
      mounts.bindings.push_back({binding.source, join(launcher::cover_sources_folder, name)});
      covers.push_back({.source = name, .target = binding.target});
    }
  }
  for (const std::string& folder : std::exchange(mounts.hidden_folders, {})) {
    covers.push_back({.target = folder});
  }
  for (const std::string& file : std::exchange(mounts.hidden_files, {})) {
    covers.push_back({.source = "/dev/null", .target = file});
  }
  std::erase_if(mounts.home_mounts, [](const Binding& binding) { return binding.is_cover; });
  recipe.is_resident = true;
  return {std::move(recipe), std::move(covers)};
}

}  // namespace galley::sandbox
