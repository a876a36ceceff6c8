#pragma once

#include "changes/diff/blobs.hpp"
#include "changes/landing/journal.hpp"

namespace galley::changes {

struct RollbackPlan {
  Steps steps;
  /// Whether some step keeps an edit that the user has made since the landing began.
  bool keeps_edits = false;
  /// The absolute paths that the user has changed since, in a way that does not merge.
  std::vector<std::string> left_alone;
};

/// Finds what takes back a landing of which any part may have been written. It writes nothing to
/// the user's files.
RollbackPlan plan_rollback(const std::vector<Tree>& real, const Blobs& blobs, const Steps& steps);

/// Tells the user what their files are like once the plan has been carried out.
std::string describe(const RollbackPlan& plan);

}  // namespace galley::changes
