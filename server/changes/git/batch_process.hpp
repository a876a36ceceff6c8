#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "base/countdown.hpp"
#include "changes/git/git_program.hpp"

namespace galley::changes {

/// A git command that answers one request after another, such as `check-ignore --stdin`. It starts
/// at the first request, and ends when it has been idle for a second. One thread at a time may ask.
class BatchProcess {
 public:
  /// Is given the reply so far, and says whether to stop reading.
  using IsComplete = std::function<bool(std::string_view)>;

  explicit BatchProcess(sandbox::Command command);
  ~BatchProcess();
  BatchProcess(const BatchProcess&) = delete;
  BatchProcess& operator=(const BatchProcess&) = delete;

  /// Returns nothing if git fails or is too slow, and then for a minute without trying again.
  std::optional<std::string> ask(std::string_view request, const IsComplete& is_complete);

 private:
  using Clock = std::chrono::steady_clock;
  struct Running;

  std::optional<std::string> exchange(std::string_view request, const IsComplete& is_complete);
  void stop_if_idle();

  sandbox::Command command_;
  std::mutex mutex_;
  std::unique_ptr<Running> running_;
  /// How long git may still take. Each request adds a little, so that many slow ones end too.
  Clock::duration time_left_ = git_time_limit;
  Clock::time_point last_request_;
  Clock::time_point next_attempt_;
  Countdown idle_check_;
};

}  // namespace galley::changes
