#pragma once

#include "confinement/launch_context.hpp"

/// What a command may do to each path, for confiners that judge paths rather than mount them.
namespace galley::sandbox {

enum class Right : std::uint8_t { none, read, write };

/// Maps paths, as the command sees them, to rights. A right applies to everything below its path,
/// unless a deeper path has another.
using Rights = std::map<std::string, Right, std::less<>>;

/// Returns the entry that applies to a path, or the end.
Rights::const_iterator nearest_right(const Rights& rights, std::string_view path);
Right right_at(const Rights& rights, std::string_view path);
bool hides_below(const Rights& rights, const std::string& folder);

/// A command can read only `system_folders`, the draft and what its `HostView` has.
Rights rights_for(const LaunchContext& context, Access access,
                  const std::vector<std::string>& system_folders);

/// Returns the protected paths that exist both for the user and in the draft, to keep read-only.
std::vector<Place> protected_places(const LaunchContext& context, Access access);

}  // namespace galley::sandbox
