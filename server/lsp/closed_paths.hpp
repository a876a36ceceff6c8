#pragma once

#include <chrono>
#include <map>
#include <stop_token>
#include <string>
#include <utility>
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

/// Searches all that one server can read for what the rules deny or ask about. Only that server's
/// thread uses it.
class ClosedPathFinder {
 public:
  /// `readable` is what this server may read and commands may not.
  ClosedPathFinder(const Project& project, std::vector<std::string> readable)
      : project_(project), readable_(std::move(readable)) {}

  /// If there is any such rule, this walks the whole draft, with what git ignores, and the folders
  /// outside it in which a rule can match. Throws once `stop` is requested.
  ClosedPaths find(policy::Situation situation, const std::stop_token& stop);

 private:
  struct Search {
    std::vector<std::string> paths;
    std::chrono::steady_clock::time_point expiry;
  };

  std::vector<std::string> folders_for_names() const;
  std::vector<std::string> folders_outside(const policy::Situation& situation) const;

  const Project& project_;
  const std::vector<std::string> readable_;
  /// The latest search of each folder outside the draft, and the rules that it went by.
  std::map<std::string, Search> searches_;
  std::vector<std::string> searched_patterns_;
};

}  // namespace galley::lsp
