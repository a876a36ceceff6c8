#include "workspace/environment/environment_choice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "store/database.hpp"

namespace galley::workspace {

std::string picked_environment(const std::string& draft_id) {
  std::string name;
  store::open().query("SELECT name FROM draft_environments WHERE draft = ?", {draft_id},
                      [&](const store::Row& row) { name = row.text(0); });
  return name;
}

void store_environment(const std::string& draft_id, const std::string& name) {
  store::open().run("INSERT OR REPLACE INTO draft_environments VALUES (?, ?)", {draft_id, name});
}

void pick_environment(const config::Config& config, const std::string& draft_id,
                      const std::string& name) {
  std::ignore = environment_named(config, name);
  store_environment(draft_id, name);
}

std::string environment_name(const config::Config& config, const std::string& draft_id) {
  if (std::string picked = picked_environment(draft_id); !picked.empty()) return picked;
  const bool has_default = config.environments.contains(config::default_environment);
  return has_default ? config::default_environment : config::no_environment;
}

config::Environment environment_named(const config::Config& config, const std::string& name) {
  if (name == config::no_environment) return {.name = name};
  if (const auto found = config.environments.find(name); found != config.environments.end())
    return found->second;
  const std::string shown = visible_line(shorten(name, 64));
  const auto names_it = [&](const std::string& warning) {
    return warning.find(fmt::format("environments.{},", name)) != std::string::npos ||
           warning.find(fmt::format("environments.{}.", name)) != std::string::npos;
  };
  if (std::ranges::any_of(config.warnings, names_it)) {
    throw Error(
        "The environment {} is in a project's file that is not trusted. /trust or `galley trust` "
        "trusts it, and /environment none goes without.",
        shown);
  }
  throw Error(
      "There is no environment {}. Pick {}{}none with /environment or --environment, or add it as "
      "[environments.NAME] in {}.",
      shown, fmt::join(std::views::keys(config.environments), ", "),
      config.environments.empty() ? "" : " or ", config.path);
}

}  // namespace galley::workspace
