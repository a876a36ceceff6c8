#include "changes/tracking/writers.hpp"

#include <algorithm>

namespace galley::changes {

void Writers::begin_foreground(Time last_sync) {
  if (foreground_count_++ > 0) return;
  missed_since_ = last_sync;
  has_synced_meanwhile_ = false;
}

void Writers::begin_sync() {
  has_synced_meanwhile_ = true;
  oldest_start_ = source_ ? source_() : std::nullopt;
  if (is_foreground_running() && missed_since_)
    oldest_start_ = std::min(oldest_start_.value_or(Time::max()), *missed_since_);
}

void Writers::end_sync() {
  has_guest_ = guest_count_ > 0;
  if (!is_foreground_running()) missed_since_ = oldest_start_;
}

}  // namespace galley::changes
