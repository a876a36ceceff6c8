#include "changes/tracking/writers.hpp"

#include <algorithm>

namespace galley::changes {

void Writers::begin_foreground(Time last_sync) {
  if (foreground_count_++ > 0) return;
  missed_since_ = guest_since_.value_or(last_sync);
  has_synced_meanwhile_ = false;
}

void Writers::begin_guest(Time last_sync) {
  ++guest_count_;
  guest_since_ = guest_since_.value_or(last_sync);
  missed_since_ = std::min(missed_since_.value_or(Time::max()), *guest_since_);
}

void Writers::begin_sync() {
  has_synced_meanwhile_ = true;
  oldest_start_ = source_ ? source_() : std::nullopt;
  // The source learns of a guest only once its process starts.
  if ((is_foreground_running() || guest_count_ > 0) && missed_since_)
    oldest_start_ = std::min(oldest_start_.value_or(Time::max()), *missed_since_);
}

void Writers::end_sync() {
  if (guest_count_ == 0) guest_since_.reset();
  if (!is_foreground_running()) missed_since_ = oldest_start_;
}

}  // namespace galley::changes
