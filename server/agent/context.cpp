#include "agent/context.hpp"

#include <utility>

namespace galley::agent {

using policy::Mode;

Mode Settings::Values::effective_mode() const {
  return mode == Mode::bypass && !automatic_since ? Mode::ask : mode;
}

Settings::Settings(Values values, std::string read_only_reason, bool is_side_chat)
    : read_only_reason_(std::move(read_only_reason)),
      is_side_chat_(is_side_chat),
      values_(std::move(values)) {
  if (!read_only_reason_.empty()) set_mode(Mode::review);
}

void Settings::require_writable() const {
  if (!read_only_reason_.empty()) throw Error("{}", read_only_reason_);
}

/// The reset is immediate, so that switching away and back cannot land what waited in between.
void Settings::update(const std::function<void(Values&)>& change) {
  values_.update([&](Values& values) {
    const Mode before = values.mode;
    change(values);
    if (values.mode != before || !policy::lands_at_once(values.mode, values.categories))
      values.automatic_since.reset();
  });
}

bool Settings::set_mode(Mode mode) {
  if (mode != Mode::review) require_writable();
  bool has_changed = false;
  update([&](Values& values) { has_changed = std::exchange(values.mode, mode) != mode; });
  return has_changed;
}

void Settings::set_permission(std::string_view category, std::string_view value) {
  // An unknown category is the first thing to report.
  std::ignore = get().categories.get(category);
  update([&](Values& values) { values.categories.set(category, policy::permission_named(value)); });
}

void Settings::stop_automatic_landing() {
  update([](Values& values) { values.automatic_since.reset(); });
}

policy::Situation AgentContext::situation(Mode mode) const {
  Settings::Values values = settings.get();
  const auto config = runtime.config();
  values.rules.insert(values.rules.begin(), config->rules.begin(), config->rules.end());
  // A fork's `/trust` may have brought further categories, along with their MCP servers.
  values.categories.named.insert(config->categories.named.begin(), config->categories.named.end());
  return {.mode = fixed_mode.value_or(mode),
          .categories = std::move(values.categories),
          .rules = std::move(values.rules),
          .anchors = {workspace.jail().roots(), runtime.user().home},
          .protection = runtime.setup().protection(),
          .approves_edits = values.approves_edits,
          .is_side_chat = settings.is_side_chat()};
}

void AgentContext::reload_config() const {
  const policy::Categories before = runtime.config()->categories;
  runtime.reload_config();
  const policy::Categories now = runtime.config()->categories;
  settings.update([&](Settings::Values& values) {
    values.categories = values.categories.after_reload(before, now);
  });
  conversation.secrets().add(runtime.secrets());
}

}  // namespace galley::agent
