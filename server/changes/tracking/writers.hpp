#pragma once

#include <functional>
#include <map>
#include <optional>

#include "changes/diff/version.hpp"

namespace galley::changes {

/// Keeps track of the commands that are still running at a sync. Such a command may have read a
/// file before the user saved it, and write it afterwards. That must become a conflict, since it
/// would otherwise look like a deliberate edit that reverts the save.
class Writers {
 public:
  /// Returns the start of the oldest running command that may write, in the background too.
  using Source = std::function<std::optional<Time>()>;

  void set_source(Source source) { source_ = std::move(source); }
  /// While a foreground command runs, what a sync finds is attributed to it and not to an older
  /// background command. Commands that overlap count as one, which began at the first's
  /// `last_sync`.
  void begin_foreground(Time last_sync, bool may_write_git);
  void end_foreground();
  bool is_foreground_running() const { return foreground_count_ > 0; }
  /// Whether git may be half way through writing its data, lock files included.
  bool is_git_busy() const { return is_git_busy_; }

  void begin_sync();
  void end_sync();
  /// As of the start of the last sync.
  bool is_any_running() const { return running_since_.has_value(); }

  /// Whether the command behind what a sync finds may not have seen the user's save in `real`.
  bool may_have_missed(const Place& place, const sandbox::Stat& real) const;
  /// Remembers that a file's new time comes from a landing, and not from a save by the user.
  void note_landing(const Place& place, const sandbox::Stat& before, const sandbox::Stat& after);

 private:
  struct Landed {
    sandbox::Stat stat;
    Time last_save;
  };

  Time last_save(const Place& place, const sandbox::Stat& real) const;

  Source source_;
  size_t foreground_count_ = 0;
  bool is_git_busy_ = false;
  std::optional<Time> running_since_;
  /// The commands whose changes the next sync finds may have missed any save after this.
  std::optional<Time> missed_since_;
  std::map<Place, Landed> landed_;
};

}  // namespace galley::changes
