#include "changes/tracking/writers.hpp"

namespace galley::changes {

void Writers::begin_foreground(Time last_sync, bool may_write_git) {
  if (foreground_count_++ == 0) missed_since_ = last_sync;
  is_git_busy_ = is_git_busy_ || may_write_git;
}

void Writers::end_foreground() {
  if (--foreground_count_ == 0) is_git_busy_ = false;
}

void Writers::begin_sync() {
  if (is_foreground_running()) {
    running_since_ = missed_since_;
  } else {
    running_since_ = source_ ? source_() : std::nullopt;
  }
}

void Writers::end_sync() {
  missed_since_ = running_since_;
  if (!running_since_) landed_.clear();
}

Time Writers::last_save(const Place& place, const sandbox::Stat& real) const {
  const auto landed = landed_.find(place);
  const bool is_as_landed = landed != landed_.end() && landed->second.stat == real;
  return is_as_landed ? landed->second.last_save : real.changed;
}

bool Writers::may_have_missed(const Place& place, const sandbox::Stat& real) const {
  return missed_since_ && last_save(place, real) > *missed_since_;
}

void Writers::note_landing(const Place& place, const sandbox::Stat& before,
                           const sandbox::Stat& after) {
  landed_[place] = {after, last_save(place, before)};
}

}  // namespace galley::changes
