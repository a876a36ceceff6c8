#pragma once

#include "agent/context.hpp"

namespace galley::agent {

/// What a yes can be remembered as: `allow` rules, or else a host, port or path.
struct RememberedApproval {
  std::vector<std::string> rules;
  std::optional<policy::ExtraAccess> extra_access;
  /// A host that the user allowed for `web_fetch` stays closed to commands.
  bool is_for_fetch = false;

  static RememberedApproval of(const policy::Request& request, const policy::Decision& decision);
  /// Empty if there is nothing to remember.
  std::string text() const;

  void add_to_session(const AgentContext& context) const;
  /// Also adds it to the first root's `.galley/config.toml`. Returns what to tell the user.
  std::string add_to_project(const AgentContext& context) const;
};

/// Makes an approval hold, now and whenever the session is resumed. Throws if it does not parse.
void allow_for_session(const AgentContext& context, const SessionApproval& approval);
/// Takes back all that the user has allowed or set for the session, but not its mode.
void reset_session_permissions(const AgentContext& context);

}  // namespace galley::agent
