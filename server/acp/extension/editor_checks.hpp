#pragma once

#include <atomic>
#include <thread>

#include "base/synchronized.hpp"
#include "checks/checks.hpp"
#include "galley/protocol/extension_checks.hpp"

namespace galley::acp {

/// Answers `_galley/checks` for one session, and owns the thread that runs its checks. Only the
/// thread that serves the connection calls it.
class EditorChecks {
 public:
  extension::Checks answer(review::Review& review, const extension::ChecksRequest& request);

 private:
  void start(review::Review& review, const checks::Decisions& decisions);
  void cancel();
  extension::Checks describe(review::Review& review, const checks::Decisions* decisions);

  /// Why the last run could not go on, until the client has been told.
  Synchronized<std::string> failure_;
  std::atomic<bool> is_running_ = false;
  std::jthread thread_;
};

}  // namespace galley::acp
