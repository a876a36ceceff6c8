#include "changes/tracking/writers.hpp"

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

Time Writers::last_save(const Place& place, const sandbox::Stat& real) const {
  const auto landed = landed_.find(place);
  const bool is_as_landed = landed != landed_.end() && landed->second.stat == real;
  return is_as_landed ? landed->second.last_save : real.changed;
}

bool Writers::may_have_missed(const Place& place, const sandbox::Stat& real) const {
  return blind_since_ && last_save(place, real) > *blind_since_;
}

void Writers::note_landing(const Place& place, const sandbox::Stat& before,
                           const sandbox::Stat& after) {
  landed_[place] = {after, last_save(place, before)};
}

}  // namespace galley::changes
