#include "changes/tracking/writers.hpp"

#include <algorithm>

namespace galley::changes {

void Writers::begin_foreground(Time last_sync, bool may_write_git) {
  if (foreground_count_++ == 0) missed_since_ = last_sync;
  is_git_busy_ = is_git_busy_ || may_write_git;
}

void Writers::end_foreground() {
  if (--foreground_count_ == 0) is_git_busy_ = false;
}

void Writers::begin_sync() {
  oldest_start_ = source_ ? source_() : std::nullopt;
  if (is_foreground_running() && missed_since_)
    oldest_start_ = std::min(oldest_start_.value_or(Time::max()), *missed_since_);
}

void Writers::end_sync() {
  if (!is_foreground_running()) missed_since_ = oldest_start_;
}

}  // namespace galley::changes
