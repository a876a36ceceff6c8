#include "config/settings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/settings/model_settings.hpp"
#include "config/settings/runtime_settings.hpp"
#include "config/settings/sandbox_settings.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {

namespace {

Setting permission(std::string_view key, policy::Permission policy::Categories::* field) {
  return {key, [field](Config& config, const Assignment& assignment) {
            return set_or_tighten(config.categories.*field, permission_of(assignment), assignment);
          }};
}

Setting rule_list(std::string_view key, policy::Verdict verdict) {
  return {key, [verdict](Config& config, Assignment assignment) {
            assignment.may_loosen = assignment.may_loosen || verdict != policy::Verdict::allow;
            return extend(config.rules, rules_of(assignment, verdict), assignment);
          }};
}

/// Whatever comes later cannot lift it, so that a launcher's flags cannot either.
bool set_review_only(Config& config, const Assignment& assignment) {
  const bool flag = flag_of(assignment);
  if (config.is_review_only && !flag && assignment.may_loosen)
    throw Error("is true in {}, and cannot be lifted elsewhere",
                config.origins.at("permissions.review_only"));
  config.is_review_only = config.is_review_only || flag;
  return config.is_review_only == flag;
}

bool set_terminal_notifications(Config& config, const Assignment& assignment) {
  config.terminal_notifies = flag_of(assignment);
  return true;
}

bool set_agent_mode(Config& config, const Assignment& assignment) {
  using enum policy::Mode;
  const auto mode = choice_of<policy::Mode>(
      assignment,
      {{"plan", plan}, {"ask", ask}, {"draft", draft}, {"bypass", bypass}, {"review", review}});
  if (is_from_project(assignment))
    return ignore_in_project(config, assignment, "agent.mode", "choose the mode");
  config.mode = mode;
  return true;
}

bool set_turn_timeout(Config& config, const Assignment& assignment) {
  return set_timeout(config.turn_timeout, assignment);
}

std::vector<Setting> all_settings() {
  std::vector<Setting> all = model_settings();
  const std::vector<Setting> others = {
      {"agent.mode", set_agent_mode},
      {"agent.turn_timeout_s", set_turn_timeout},
      permission("permissions.shell", &policy::Categories::shell),
      permission("permissions.filesystem", &policy::Categories::filesystem),
      permission("permissions.web", &policy::Categories::web),
      permission("permissions.mcp", &policy::Categories::mcp),
      {"permissions.review_only", set_review_only},
      rule_list("permissions.allow", policy::Verdict::allow),
      rule_list("permissions.ask", policy::Verdict::ask),
      rule_list("permissions.deny", policy::Verdict::refuse),
      {"terminal.notifications", set_terminal_notifications},
  };
  all.insert(all.end(), others.begin(), others.end());
  std::ranges::move(sandbox_settings(), std::back_inserter(all));
  std::ranges::move(runtime_settings(), std::back_inserter(all));
  return all;
}

const std::vector<Setting>& settings() {
  static const std::vector<Setting> all = all_settings();
  return all;
}

std::string_view name_in_section(std::string_view key) {
  return key.substr(key.find('.') + 1);
}

}  // namespace

const Setting& find_setting(std::string_view key) {
  const auto distance = [&](const Setting& setting) -> size_t {
    if (setting.key == key) return 0;
    const bool is_misplaced = name_in_section(setting.key) == name_in_section(key);
    return is_misplaced ? 1 : edit_distance(setting.key, key);
  };
  const Setting& nearest = *std::ranges::min_element(settings(), {}, distance);
  if (nearest.key == key) return nearest;
  if (distance(nearest) > 4) throw Error("is not a setting");
  throw Error("is not a setting. Did you mean {}?", nearest.key);
}

}  // namespace galley::config
