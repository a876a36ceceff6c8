#pragma once

#include <string>
#include <vector>

#include "lsp/project.hpp"
#include "policy/policy.hpp"

namespace galley::lsp {

/// What the user's rules keep from the model. A server must not read it either, since it quotes
/// whatever an open file includes or imports.
struct ClosedPaths {
  /// Files and folders, by absolute path.
  std::vector<std::string> paths;
  /// The stamp changes once a sandbox that was started with `paths` no longer fits the draft.
  std::string stamp;

  bool operator==(const ClosedPaths&) const = default;
};

/// If a rule denies or asks for any read, this walks the whole draft, with what git ignores.
ClosedPaths find_closed_paths(const Project& project, policy::Situation situation);

}  // namespace galley::lsp
