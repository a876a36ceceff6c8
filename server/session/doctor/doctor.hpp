#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace galley::session {

/// One line of `galley doctor`.
struct Check {
  /// With a warning Galley works, but less well than it could.
  enum class Status : std::uint8_t { ok, warning, failure };

  std::string name;
  Status status = Status::ok;
  std::string found;
  std::vector<std::string> limits;
  /// What the user should do. Empty if nothing, or if `found` already says it.
  std::string fix;

  /// The draft's check has a fix only where the system refuses Galley its namespaces.
  bool lacks_namespaces() const { return name == "draft" && !fix.empty(); }
};

/// Tries out what a session in `folder` would use, and reports each check as soon as it is done.
/// It makes no copy, and sends the model no prompt.
void check_machine(const std::string& folder, const std::function<void(const Check&)>& report);

}  // namespace galley::session
