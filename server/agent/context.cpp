#include "agent/context.hpp"

#include <functional>
#include <utility>

#include "base/text.hpp"

namespace galley::agent {

using policy::Mode;

namespace {

bool cd_stays_in_roots(const sandbox::Jail& jail, const std::string& folder) {
  const bool is_looked_up = !folder.starts_with('/') && !folder.starts_with("./");
  if (is_looked_up && !environment_variable("CDPATH").empty()) return false;
  try {
    jail.resolve(folder, sandbox::Intent::read);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

Mode Settings::Values::effective_mode() const {
  return mode == Mode::bypass && !automatic_since ? reviewed_mode : mode;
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
  const bool is_news = values_.update([&](Values& values) {
    const Values before = values;
    change(values);
    if (is_reviewed(values.mode)) values.reviewed_mode = values.mode;
    const bool lands_alike =
        values.mode == before.mode || (is_reviewed(values.mode) && is_reviewed(before.mode));
    if (!lands_alike || !policy::lands_at_once(values.mode, values.categories))
      values.automatic_since.reset();
    return values.mode != before.mode || values.categories != before.categories ||
           values.approvals != before.approvals;
  });
  if (!is_news) return;
  guest_listener_.read([](const std::function<void()>& listener) {
    if (listener) listener();
  });
  if (listener_) listener_();
}

void Settings::set_guest_listener(std::function<void()> listener) {
  guest_listener_.update([&](std::function<void()>& held) { held = std::move(listener); });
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
  const policy::Protection protection = runtime.setup().protection();
  policy::Anchors anchors{workspace.jail().roots(), runtime.user().home};
  // With no sandbox, a path to a root can lead to the real files instead of the draft.
  if (protection == policy::Protection::sandbox)
    anchors.stays_in_roots = std::bind_front(cd_stays_in_roots, std::cref(workspace.jail()));
  return {.mode = fixed_mode.value_or(mode),
          .categories = std::move(values.categories),
          .rules = std::move(values.rules),
          .anchors = std::move(anchors),
          .protection = protection,
          .approves_edits = values.approves_edits,
          .is_side_chat = settings.is_side_chat(),
          .ssh_servers = std::move(values.ssh_servers)};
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
