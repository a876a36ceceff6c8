#pragma once

#include <functional>
#include <map>
#include <optional>

#include "changes/diff/version.hpp"

namespace galley::changes {

/// The commands that run on across a sync. One may have read a file before the user saved it, and
/// write it back afterwards, which would pass for an edit that takes the save back.
class Writers {
 public:
  /// Gives the start of the oldest running command that may write.
  using Source = std::function<std::optional<Time>()>;

  void set_source(Source source) { source_ = std::move(source); }
  /// What changes between these two and the next sync is put down to that one command.
  void begin_foreground(Time last_sync);
  void end_foreground() { foreground_since_.reset(); }

  void begin_sync();
  void end_sync();
  /// As of the start of the last sync.
  bool is_any_running() const { return running_since_.has_value(); }

  /// Whether the command behind what a sync finds may not have seen the user's save in `real`.
  bool may_have_missed(const Place& place, const sandbox::Stat& real) const;
  /// A landing gives a file a new time, but is no save.
  void note_landing(const Place& place, const sandbox::Stat& before, const sandbox::Stat& after);

 private:
  struct Landed {
    sandbox::Stat stat;
    Time last_save;
  };

  Time last_save(const Place& place, const sandbox::Stat& real) const;

  Source source_;
  std::optional<Time> foreground_since_;
  std::optional<Time> running_since_;
  std::optional<Time> blind_since_;
  std::map<Place, Landed> landed_;
};

}  // namespace galley::changes
