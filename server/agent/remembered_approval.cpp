#include "agent/remembered_approval.hpp"

#include <fmt/ranges.h>

#include "tools/extra_access.hpp"
#include "workspace/trust.hpp"

namespace galley::agent {
namespace {

using AccessKind = policy::ExtraAccess::Kind;

std::string with_approval(std::string toml, const RememberedApproval& approval) {
  for (const std::string& rule : approval.rules) {
    toml = config::add_to_list(toml, "permissions.allow", config::to_toml_string(rule));
  }
  if (!approval.extra_access) return toml;
  const auto& [kind, value, reason] = *approval.extra_access;
  if (kind == AccessKind::port) return config::add_to_list(toml, "sandbox.local_ports", value);
  const char* key = kind == AccessKind::readable_path ? "sandbox.readable" : "sandbox.writable";
  if (kind == AccessKind::host) key = "sandbox.allow_hosts";
  return config::add_to_list(toml, key, config::to_toml_string(value));
}

/// Returns whether the new text is trusted.
bool write_to_file(workspace::Workspace& workspace, const std::string& path,
                   const RememberedApproval& approval) {
  const auto before = config::read_file(path);
  const std::string after = with_approval(before.value_or(""), approval);
  // Otherwise one keystroke would also trust whatever a cloned repository put there.
  const bool keeps_trust = !before || workspace::is_trusted(path, *before);
  const auto place = sandbox::locate(workspace.backend().layers(), path);
  if (!place) throw Error("it is outside the workspace.");
  workspace.lock().draft().land_for_user(*place, before, after);
  if (keeps_trust) workspace::trust(path, after);
  return keeps_trust;
}

}  // namespace

RememberedApproval RememberedApproval::of(const policy::Request& request,
                                          const policy::Decision& decision) {
  if (!request.extra_access) return {.rules = decision.suggested_rules};
  if (request.leaves_sandbox()) return {};
  return {.extra_access = request.extra_access, .is_for_fetch = request.act == policy::Act::fetch};
}

std::string RememberedApproval::text() const {
  if (!extra_access) return fmt::to_string(fmt::join(rules, ", "));
  const auto& [kind, value, reason] = *extra_access;
  if (kind == AccessKind::port) return "port " + value;
  if (kind == AccessKind::readable_path) return "reading " + value;
  return kind == AccessKind::host ? value : "writing " + value;
}

void RememberedApproval::add_to_session(const AgentContext& context) const {
  const sandbox::Reach reach = extra_access ? tools::reach_for(*extra_access) : sandbox::Reach();
  context.settings.update([&](Settings::Values& values) {
    for (const std::string& rule : rules) {
      values.rules.push_back(policy::Rule::parse(policy::Verdict::allow, rule, "this session"));
    }
    if (is_for_fetch) values.fetch_reach.add(reach);
  });
  if (!is_for_fetch) context.runtime.grant(reach);
}

std::string RememberedApproval::add_to_project(const AgentContext& context) const {
  add_to_session(context);
  const std::string path = config::project_file_of(context.workspace.jail().roots().front());
  try {
    context.settings.require_writable();
    if (context.mode() == policy::Mode::review) throw Error("a review changes nothing.");
    const bool keeps_trust = write_to_file(context.workspace, path, *this);
    return fmt::format("Added {} to {}.{}", text(), path,
                       keeps_trust ? ""
                                   : " That file is not trusted, so later sessions ignore this "
                                     "until you run /trust or `galley trust`.");
  } catch (const std::exception& failure) {
    return fmt::format("Allowed {} for this session only, since {} was not written: {}", text(),
                       path, failure.what());
  }
}

}  // namespace galley::agent
