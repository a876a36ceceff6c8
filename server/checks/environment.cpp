#include "checks/environment.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"
#include "workspace/environment/environment_choice.hpp"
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

/// Paths are left out, since only a session that opens can tell whether they are still safe.
sandbox::Reach stored_hosts_and_ports(std::string_view draft_id) {
  sandbox::Reach reach;
  const auto add = [&](const store::Row& row) {
    if (row.text(0) == "port") {
      reach.ports.push_back(static_cast<sandbox::Port>(parse_count(row.text(1)).value_or(0)));
    } else {
      reach.hosts.push_back(sandbox::HostPattern::parse(row.text(1)));
      reach.hosts.back().is_requested = row.text(0) != "listed_host";
    }
  };
  store::open().query(
      "SELECT kind, value FROM session_approvals WHERE kind IN ('requested_host', 'listed_host', "
      "'port') AND session IN (SELECT id FROM sessions WHERE draft = ? EXCEPT SELECT session FROM "
      "session_categories WHERE name = 'web' AND chosen = 'blocked')",
      {draft_id}, add);
  return reach;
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
  environment.name = workspace::environment_name(
      environment.config, std::string(sandbox::name_of(environment.draft_folder)));
  if (!live && environment.config.categories.web != policy::Permission::blocked)
    environment.session.granted =
        stored_hosts_and_ports(sandbox::name_of(environment.draft_folder));
  for (config::Check& check : environment.config.checks) {
    // The top of a repository may lie above the roots, where a command cannot write.
    if (std::ranges::count(roots, check.folder) == 0) check.folder = roots.front();
  }
  return environment;
}

std::string Environment::digest() const {
  std::string text = name;
  if (const auto found = config.environments.find(name); found != config.environments.end()) {
    text += "\n" + found->second.setup;
    for (const auto& [variable, word] : found->second.variables) {
      text += fmt::format("\n{}={}", variable, word);
    }
  }
  return sandbox::stable_digest(text);
}

bool are_configured(const review::Review& review) {
  return !environment_of(review).config.checks.empty();
}

}  // namespace galley::checks
