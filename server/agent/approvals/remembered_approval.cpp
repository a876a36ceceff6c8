#include "agent/approvals/remembered_approval.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "agent/approvals/ssh_servers.hpp"
#include "base/text.hpp"
#include "galley/sandbox/host_groups.hpp"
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
  if (kind == AccessKind::host) {
    for (const std::string& host : sandbox::HostGroup::of(value).hosts) {
      toml = config::add_to_list(toml, "sandbox.allow_hosts", config::to_toml_string(host));
    }
    return toml;
  }
  const char* key = kind == AccessKind::readable_path ? "sandbox.readable" : "sandbox.writable";
  return config::add_to_list(toml, key, config::to_toml_string(value));
}

/// Returns whether the new text is trusted.
bool write_to_file(workspace::Workspace& workspace, const std::string& path,
                   const RememberedApproval& approval) {
  const auto before = config::read_file(path);
  const std::string after = with_approval(before.value_or(""), approval);
  // An untrusted file stays so, or one keystroke would trust whatever a cloned repository put
  // there.
  const bool keeps_trust = !before || workspace::is_trusted(path, *before);
  const auto place = sandbox::locate(workspace.backend().layers(), path);
  if (!place) throw Error("it is outside the workspace.");
  workspace.lock().draft().land_for_user(*place, before, after);
  if (keeps_trust) workspace::trust(path, after);
  return keeps_trust;
}

using ApprovalKind = SessionApproval::Kind;

std::vector<SessionApproval> parts_of(const RememberedApproval& approval) {
  std::vector<SessionApproval> parts;
  parts.reserve(approval.rules.size());
  for (const std::string& rule : approval.rules) {
    parts.push_back({ApprovalKind::rule, rule});
  }
  if (!approval.extra_access) return parts;
  const auto& [kind, value, reason] = *approval.extra_access;
  if (kind == AccessKind::port) return {{ApprovalKind::port, value}};
  if (kind == AccessKind::readable_path) return {{ApprovalKind::readable_path, value}};
  if (kind == AccessKind::writable_path) return {{ApprovalKind::writable_path, value}};
  for (const std::string& host : sandbox::HostGroup::of(value).hosts) {
    parts.push_back(
        {approval.is_for_fetch ? ApprovalKind::fetch_host : ApprovalKind::requested_host, host});
  }
  return parts;
}

sandbox::Reach reach_of(const SessionApproval& approval) {
  const auto& [kind, value] = approval;
  if (kind == ApprovalKind::readable_path) return {.readable = {value}};
  if (kind == ApprovalKind::writable_path) return {.writable = {value}};
  if (kind == ApprovalKind::port)
    return {.ports = {static_cast<sandbox::Port>(parse_count(value).value_or(0))}};
  sandbox::HostPattern host = sandbox::HostPattern::parse(value);
  host.is_requested = kind != ApprovalKind::listed_host;
  return {.hosts = {host}};
}

bool is_among(const SessionApproval& approval, const sandbox::Reach& reach) {
  const sandbox::Reach wanted = reach_of(approval);
  if (!wanted.ports.empty()) return std::ranges::count(reach.ports, wanted.ports.front()) > 0;
  if (!wanted.readable.empty()) return std::ranges::count(reach.readable, approval.value) > 0;
  if (!wanted.writable.empty()) return std::ranges::count(reach.writable, approval.value) > 0;
  return std::ranges::any_of(reach.hosts, [&](const sandbox::HostPattern& host) {
    return host.text() == approval.value && host.is_requested == wanted.hosts.front().is_requested;
  });
}

/// Makes an approval hold while the session is open.
void put_in_force(const AgentContext& context, const SessionApproval& approval) {
  const ApprovalKind kind = approval.kind;
  if (kind != ApprovalKind::rule && kind != ApprovalKind::fetch_host &&
      kind != ApprovalKind::ssh_login) {
    // An open fork shares the sandbox, and may have brought the same approval back.
    if (!is_among(approval, context.runtime.granted())) context.runtime.grant(reach_of(approval));
    return;
  }
  context.settings.update([&](Settings::Values& values) {
    if (kind == ApprovalKind::fetch_host) values.fetch_reach.add(reach_of(approval));
    if (kind == ApprovalKind::ssh_login) values.allowed_logins.insert(approval.value);
    if (kind == ApprovalKind::rule)
      values.rules.push_back(
          policy::Rule::parse(policy::Verdict::allow, approval.value, "this session"));
  });
}

}  // namespace

void allow_for_session(const AgentContext& context, const SessionApproval& approval) {
  put_in_force(context, approval);
  context.settings.update([&](Settings::Values& values) {
    if (std::ranges::count(values.approvals, approval) == 0) values.approvals.push_back(approval);
  });
}

void reset_session_permissions(const AgentContext& context) {
  context.runtime.revoke_grants();
  const Settings::Values before = context.settings.get();
  for (const sandbox::SshServer& server : before.ssh_servers) {
    turn_ssh_server_off(context, server.name);
  }
  const policy::Categories configured = context.runtime.config()->categories;
  context.settings.update([&](Settings::Values& values) {
    values.categories = configured;
    values.rules.clear();
    values.fetch_reach = {};
    values.allowed_logins.clear();
    values.approvals.clear();
  });
}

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
  return kind == AccessKind::host ? sandbox::HostGroup::of(value).text() : "writing " + value;
}

void RememberedApproval::add_to_session(const AgentContext& context) const {
  for (const SessionApproval& part : parts_of(*this)) {
    allow_for_session(context, part);
  }
}

std::string RememberedApproval::add_to_project(const AgentContext& context) const {
  const std::string path = config::project_file_of(context.workspace.jail().roots().front());
  try {
    context.settings.require_writable();
    if (context.mode() == policy::Mode::review) throw Error("a review changes nothing.");
    const bool keeps_trust = write_to_file(context.workspace, path, *this);
    // The session does not store what the file allows, so that taking it out of the file ends it.
    for (const SessionApproval& part : parts_of(*this)) {
      keeps_trust ? put_in_force(context, part) : allow_for_session(context, part);
    }
    return fmt::format("Added {} to {}.{}", text(), path,
                       keeps_trust ? ""
                                   : " That file is not trusted, so later sessions ignore this "
                                     "until you run /trust or `galley trust`.");
  } catch (const std::exception& failure) {
    add_to_session(context);
    return fmt::format("Allowed {} for this session only, since {} was not written: {}", text(),
                       path, failure.what());
  }
}

}  // namespace galley::agent
