#include "changes/writers.hpp"

namespace galley::changes {

void Writers::begin_foreground(Time last_sync) {
  blind_since_ = foreground_since_ = last_sync;
}

void Writers::begin_sync() {
  running_since_ = foreground_since_ || !source_ ? foreground_since_ : source_();
}

void Writers::end_sync() {
  blind_since_ = running_since_;
  if (!running_since_) landed_.clear();
}

bool Writers::may_have_missed(const Place& place, const sandbox::Stat& real) const {
  const auto landed = landed_.find(place);
  return may_have_missed(real.changed) && (landed == landed_.end() || landed->second != real);
}

}  // namespace galley::changes
