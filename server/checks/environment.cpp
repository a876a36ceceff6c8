#include "checks/environment.hpp"

#include <algorithm>

#include "galley/sandbox/paths.hpp"
#include "workspace/trust.hpp"

namespace galley::checks {
namespace {

review::SessionRules rules_of_closed_session(const sandbox::PathNames& paths) {
  review::SessionRules rules{.roots = paths.roots()};
  for (const sandbox::Layer& layer : paths.layers()) {
    const bool is_root = !layer.is_git_folder && !layer.is_detached;
    if (is_root && std::ranges::count(rules.roots, layer.path) == 0)
      rules.roots.push_back(layer.path);
  }
  return rules;
}

}  // namespace

std::string draft_folder_of(const review::Review& review) {
  return std::string(sandbox::parent_of(review.blobs().folder().path()));
}

Environment environment_of(const review::Review& review) {
  Environment environment{.draft_folder = draft_folder_of(review)};
  const auto live = review::ask_for_session_rules(environment.draft_folder);
  environment.session = live ? *live : rules_of_closed_session(review.paths());
  const std::vector<std::string>& roots = environment.session.roots;
  environment.config = workspace::load_config(roots, environment.session.overrides);
  for (config::Check& check : environment.config.checks) {
    // The top of a repository may lie above the roots, where a command cannot write.
    if (std::ranges::count(roots, check.folder) == 0) check.folder = roots.front();
  }
  return environment;
}

bool are_configured(const review::Review& review) {
  return !environment_of(review).config.checks.empty();
}

}  // namespace galley::checks
