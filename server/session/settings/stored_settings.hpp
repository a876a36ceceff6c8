#pragma once

#include "agent/context.hpp"
#include "store/database.hpp"

namespace galley::session {

/// A category that the user has set for one session.
struct CategoryChoice {
  std::string name;
  policy::Permission chosen = policy::Permission::ask;
  /// What the configuration had, which shows later whether that has changed.
  policy::Permission configured = policy::Permission::ask;

  bool operator==(const CategoryChoice&) const = default;
};

/// What the user has allowed or set for a session, as the store holds it.
struct StoredPermissions {
  std::vector<CategoryChoice> categories;
  std::vector<agent::SessionApproval> approvals;

  bool operator==(const StoredPermissions&) const = default;
};

/// The part of an open session's settings that is stored as soon as it changes.
struct StoredSettings {
  policy::Mode mode = policy::Mode::ask;
  policy::Mode reviewed_mode = policy::Mode::ask;
  StoredPermissions permissions;

  /// Leaves out any approval that holds a secret, and a choice that changes land unasked.
  static StoredSettings of(const agent::AgentContext& context);

  bool operator==(const StoredSettings&) const = default;
};

/// The session must be in the store. It does not become its folder's latest through this.
void save_settings(store::Database& database, const std::string& session_id,
                   const StoredSettings& settings);
StoredPermissions load_permissions(store::Database& database, const std::string& session_id);

}  // namespace galley::session
