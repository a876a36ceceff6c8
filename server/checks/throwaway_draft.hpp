#pragma once

#include "checks/environment.hpp"
#include "checks/results.hpp"

namespace galley::checks {

/// A draft of the user's files that no session has, with a sandbox under a session's rules. It is
/// deleted with this object or, after a kill, when the next draft is opened.
class ThrowawayDraft {
 public:
  /// Throws if commands cannot be confined, unless the user has turned the sandbox off.
  ThrowawayDraft(const Environment& environment, const std::stop_token& stop);

  /// Makes a mirror's copy, and then writes the files, whose content is in `blobs`. Their places
  /// are those of `paths`. Throws `process::Stopped` on `stop`.
  void prepare(const std::vector<changes::FileChange>& files, const sandbox::PathNames& paths,
               const changes::Blobs& blobs, const std::stop_token& stop);
  /// Sets up the session's environment first, and fails the check if that fails.
  Result run(const config::Check& check, const std::stop_token& stop);

 private:
  std::optional<Result> set_up(const std::stop_token& stop);

  config::Environment environment_;
  bool is_set_up_ = false;
  std::optional<Result> failed_setup_;
  std::shared_ptr<sandbox::PrivateHome> home_;
  workspace::Workspace workspace_;
  workspace::Runtime runtime_;
};

}  // namespace galley::checks
