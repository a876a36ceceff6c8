#include "session/settings/first_settings.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "agent/approvals/remembered_approval.hpp"
#include "agent/approvals/ssh_servers.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "session/choices.hpp"
#include "session/settings/stored_settings.hpp"
#include "workspace/trust.hpp"

namespace galley::session {
namespace {

/// A session must open even if its stored or default guest has gone, so that its draft can be
/// reviewed and another model chosen.
std::string first_choice(const Options& options, const SessionRecord& record,
                         const config::Config& config) {
  return options.model ? usable_choice(config, *options.model)
                       : resolved_choice(config, record.model);
}

agent::Settings::Values first_values(const Options& options, const SessionRecord& record,
                                     const config::Config& config) {
  using policy::Mode;
  agent::Settings::Values values{.mode = config.mode,
                                 .categories = config.categories,
                                 .model = first_choice(options, record, config),
                                 .approves_edits = options.approves_edits};
  if (is_reviewed(config.mode)) values.reviewed_mode = config.mode;
  if (continues_another(options)) {
    values.reviewed_mode = record.reviewed_mode;
    // The user must choose anew each time that changes land unasked.
    values.mode = record.mode == Mode::bypass ? record.reviewed_mode : record.mode;
  }
  values.mode = options.mode.value_or(values.mode);
  if (is_reviewed(values.mode)) values.reviewed_mode = values.mode;
  return values;
}

policy::Permission restored_permission(const CategoryChoice& choice, const config::Config& config) {
  const policy::Permission now = config.categories.get(choice.name);
  const char* section =
      config.categories.named.contains(choice.name) ? "categories." : "permissions.";
  const auto origin = config.origins.find(section + choice.name);
  if (origin != config.origins.end() && origin->second == config::override_origin) return now;
  return now == choice.configured ? choice.chosen : std::min(choice.chosen, now);
}

/// Throws unless the user could be asked for the path today, and it is still the same path.
void check_stored_path(const agent::AgentContext& context, const std::string& path,
                       bool is_written) {
  if (sandbox::resolve_links(path) != path || !std::filesystem::exists(path))
    throw Error("it is gone, or is now a link.");
  const std::vector<std::string>& hidden = context.workspace.jail().hidden();
  if (!is_written) return sandbox::check_readable(path, hidden, context.runtime.user());
  context.settings.require_writable();
  sandbox::check_writable(path, context.workspace.backend().layers(), context.runtime.user());
  const auto overlaps = [&](const std::string& other) {
    return sandbox::is_within(path, other) || sandbox::is_within(other, path);
  };
  if (std::ranges::any_of(hidden, overlaps)) throw Error("it overlaps a hidden path.");
}

/// Throws if an approval must not come back. A rule always may, since stricter rules outrank it.
void check_stored_approval(const agent::AgentContext& context,
                           const agent::SessionApproval& approval) {
  using Kind = agent::SessionApproval::Kind;
  if (approval.kind == Kind::rule) return;
  const policy::Categories categories = context.settings.get().categories;
  const bool is_path = approval.kind == Kind::readable_path || approval.kind == Kind::writable_path;
  if ((is_path ? categories.filesystem : categories.web) == policy::Permission::blocked)
    throw Error("{} is blocked.", is_path ? "filesystem" : "web");
  if (is_path) check_stored_path(context, approval.value, approval.kind == Kind::writable_path);
}

/// A server that the options name is on already.
bool is_to_be_restored(const agent::SessionApproval& server, const Options& options) {
  return options.restores_ssh_servers &&
         std::ranges::count(options.ssh_servers, split_first_word(server.value).first) == 0;
}

}  // namespace

bool continues_another(const Options& options) {
  return options.origin != Origin::none && options.origin != Origin::same_draft;
}

agent::Settings settings_for(const Options& options, const SessionRecord& record,
                             const config::Config& config) {
  agent::Settings::Values values = first_values(options, record, config);
  if (const auto& carried = options.carried) {
    values = carried->values;
    values.categories = values.categories.after_reload(carried->configured, config.categories);
    values.automatic_since.reset();
    if (!options.restores_ssh_servers) agent::forget_ssh_servers(values);
    if (options.model) values.model = usable_choice(config, *options.model);
  }
  std::string reason = workspace::read_only_reason(config);
  if (reason.empty() && record.is_side_chat) reason = "A side chat can only read.";
  return {std::move(values), std::move(reason), record.is_side_chat};
}

std::vector<std::string> restore_permissions(const agent::AgentContext& context,
                                             const Options& options) {
  if (options.carried) context.runtime.grant(options.carried->granted);
  std::vector<std::string> notices;
  notices.reserve(options.ssh_servers.size());
  for (const std::string& name : options.ssh_servers) {
    notices.push_back(agent::turn_ssh_server_on(context, name));
  }
  if (options.carried || !continues_another(options)) return notices;
  const StoredPermissions stored =
      load_permissions(context.workspace.lock().database(), options.source);
  const auto config = context.runtime.config();
  context.settings.update([&](agent::Settings::Values& values) {
    for (const CategoryChoice& choice : stored.categories) {
      if (values.categories.has(choice.name))
        values.categories.set(choice.name, restored_permission(choice, *config));
    }
  });
  for (const agent::SessionApproval& approval : stored.approvals) {
    try {
      check_stored_approval(context, approval);
      if (approval.kind != agent::SessionApproval::Kind::ssh_server) {
        agent::allow_for_session(context, approval);
      } else if (!context.settings.is_side_chat() && is_to_be_restored(approval, options)) {
        notices.push_back(agent::restore_ssh_server(context, approval));
      }
    } catch (const std::runtime_error& failure) {
      notices.push_back(fmt::format("{} is no longer allowed for this session: {}",
                                    visible_line(approval.value), failure.what()));
    }
  }
  return notices;
}

}  // namespace galley::session
