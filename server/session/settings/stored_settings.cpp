#include "session/settings/stored_settings.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace galley::session {
namespace {

using ApprovalName = std::pair<agent::SessionApproval::Kind, std::string_view>;

constexpr std::array<ApprovalName, 9> approval_names = {
    {{agent::SessionApproval::Kind::rule, "rule"},
     {agent::SessionApproval::Kind::requested_host, "requested_host"},
     {agent::SessionApproval::Kind::listed_host, "listed_host"},
     {agent::SessionApproval::Kind::fetch_host, "fetch_host"},
     {agent::SessionApproval::Kind::port, "port"},
     {agent::SessionApproval::Kind::readable_path, "readable_path"},
     {agent::SessionApproval::Kind::writable_path, "writable_path"},
     {agent::SessionApproval::Kind::ssh_login, "ssh_login"},
     {agent::SessionApproval::Kind::ssh_server, "ssh_server"}}};

std::vector<CategoryChoice> choices_among(policy::Categories chosen,
                                          const policy::Categories& configured) {
  // As with `bypass`, the user must choose anew each time that changes land unasked.
  if (chosen.filesystem == policy::Permission::automatic) chosen.filesystem = configured.filesystem;
  std::vector<CategoryChoice> choices;
  for (const std::string& name : configured.names()) {
    if (chosen.has(name) && chosen.get(name) != configured.get(name))
      choices.push_back({name, chosen.get(name), configured.get(name)});
  }
  return choices;
}

}  // namespace

StoredSettings StoredSettings::of(const agent::AgentContext& context) {
  agent::Settings::Values values = context.settings.get();
  std::erase_if(values.approvals, [&](const agent::SessionApproval& approval) {
    return context.conversation.without_secrets(approval.value) != approval.value;
  });
  return {values.mode,
          values.reviewed_mode,
          {choices_among(values.categories, context.runtime.config()->categories),
           std::move(values.approvals)}};
}

void save_settings(store::Database& database, const std::string& session_id,
                   const StoredSettings& settings) {
  database.transaction([&] {
    database.run("UPDATE sessions SET mode = ?, reviewed_mode = ? WHERE id = ?",
                 {policy::info_of(settings.mode).id, policy::info_of(settings.reviewed_mode).id,
                  session_id});
    database.run("DELETE FROM session_categories WHERE session = ?", {session_id});
    for (const auto& [name, chosen, configured] : settings.permissions.categories) {
      database.run("INSERT INTO session_categories VALUES (?, ?, ?, ?)",
                   {session_id, name, name_of(chosen), name_of(configured)});
    }
    database.run("DELETE FROM session_approvals WHERE session = ?", {session_id});
    for (const auto& [kind, value] : settings.permissions.approvals) {
      const auto* name = std::ranges::find(approval_names, kind, &ApprovalName::first);
      database.run("INSERT INTO session_approvals (session, kind, value) VALUES (?, ?, ?)",
                   {session_id, name->second, value});
    }
  });
}

StoredPermissions load_permissions(store::Database& database, const std::string& session_id) {
  StoredPermissions found;
  database.query("SELECT name, chosen, configured FROM session_categories WHERE session = ?",
                 {session_id}, [&](const store::Row& row) {
                   found.categories.push_back({row.text(0), policy::permission_named(row.text(1)),
                                               policy::permission_named(row.text(2))});
                 });
  database.query("SELECT kind, value FROM session_approvals WHERE session = ? ORDER BY id",
                 {session_id}, [&](const store::Row& row) {
                   const auto* name =
                       std::ranges::find(approval_names, row.text(0), &ApprovalName::second);
                   if (name != approval_names.end())
                     found.approvals.push_back({name->first, row.text(1)});
                 });
  return found;
}

}  // namespace galley::session
