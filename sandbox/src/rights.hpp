#pragma once

#include "launch.hpp"

/// What a command may do to each path, for confiners that judge paths rather than mount them.
namespace galley::sandbox {

enum class Right : std::uint8_t { none, read, write };

/// By the path that the command sees. Each holds for all below it, unless a deeper one says
/// otherwise, so parents come first.
using Rights = std::map<std::string, Right, std::less<>>;

Right right_at(const Rights& rights, std::string_view path);

/// `system_folders` are all that a command can read under `Isolation::system_only`.
Rights rights_for(const Setting& setting, Access access,
                  const std::vector<std::string>& system_folders);

bool may_write(const Layer& layer, Access access);
/// What stays read-only in layers that a command may write, of what the user and the draft have.
std::vector<Place> protected_places(const Setting& setting, Access access);
/// The real paths that it may write.
std::vector<std::string> writable_paths(const Policy& policy, Access access);

}  // namespace galley::sandbox
