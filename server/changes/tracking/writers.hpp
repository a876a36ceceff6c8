#pragma once

#include <functional>
#include <optional>

#include "changes/diff/version.hpp"

namespace galley::changes {

/// Keeps track of the commands that may write the draft. Such a command may have read a file before
/// the user saved it, and write it afterwards, so its start says which saves it may have missed.
class Writers {
 public:
  /// Returns the start of the oldest running command that may write, in the background too.
  using Source = std::function<std::optional<Time>()>;

  void set_source(Source source) { source_ = std::move(source); }
  /// While a foreground command runs, what a sync finds is attributed to it and not to an older
  /// background command. Commands that overlap count as one, which began at the first's
  /// `last_sync`.
  void begin_foreground(Time last_sync);
  void end_foreground() { --foreground_count_; }
  bool is_foreground_running() const { return foreground_count_ > 0; }

  /// Call around a guest: one process that works for hours, and reads files again as it needs them.
  void begin_guest(Time last_sync);
  void end_guest() { --guest_count_; }
  /// Whether a guest may have made the changes that the next sync finds.
  bool has_guest() const { return guest_since_.has_value(); }

  void begin_sync();
  void end_sync();
  /// Whether a sync has seen the work of a foreground command that still runs.
  bool has_seen_unfinished_work() const { return is_foreground_running() && has_synced_meanwhile_; }
  /// These two are as of the start of the last sync.
  bool is_any_running() const { return oldest_start_.has_value(); }
  std::optional<Time> oldest_start() const { return oldest_start_; }
  bool may_be_writing() const { return is_any_running() || is_foreground_running(); }

  /// The commands whose changes the next sync finds may have missed any save after this.
  std::optional<Time> missed_since() const { return missed_since_; }

 private:
  Source source_;
  size_t foreground_count_ = 0;
  size_t guest_count_ = 0;
  /// This stays until a sync has followed the end of the last guest.
  std::optional<Time> guest_since_;
  std::optional<Time> oldest_start_;
  std::optional<Time> missed_since_;
  bool has_synced_meanwhile_ = false;
};

}  // namespace galley::changes
