// The part of `Tracker` that keeps git's data current for a guest, which no command's end syncs.
#include <algorithm>
#include <chrono>
#include <functional>
#include <ranges>

#include "changes/tracking/tracker.hpp"

namespace galley::changes {
namespace {

/// A guest's git that was running during the user's has mostly ended by then.
constexpr auto time_for_git_to_settle = std::chrono::milliseconds(1500);
constexpr auto least_time_between_syncs = std::chrono::milliseconds(500);

}  // namespace

/// The user's git may write an index during the refresh, so the view can get either version.
void Tracker::refresh_view() {
  const auto expect_users_indexes = [this] {
    if (!writers_.has_guest()) return;
    for (const auto& [place, index] : discovery_.indexes()) {
      shown_indexes_.expect(place, discovery_.capture_users_index(place));
    }
  };
  expect_users_indexes();
  backend_.refresh();
  expect_users_indexes();
}

/// Git reads its data anew for each command, and writes it under a lock. So a guest's later git
/// commands start from what the view shows now, however long ago the guest itself has started.
void Tracker::settle_git_data(const Discovery::Findings& found) {
  if (!writers_.has_guest()) return discovery_.forget_indexes();
  if (found.has_git_lock) return;
  bool has_noted_all = true;
  for (const auto& [place, index] : discovery_.indexes()) {
    if (note_shown_index(place)) continue;
    has_noted_all = false;
    unsettled_until_ = std::max(unsettled_until_, now());
  }
  if (has_noted_all) unnoted_git_since_.reset();
  // A save of HEAD's log tells `Rebaser` that the base of an index may lack the user's commit.
  user_files_.history().forget_if([&](const Place& place) {
    return user_files_.is_git_data(place) && (has_noted_all || !place.path.ends_with("logs/HEAD"));
  });
}

/// Returns false if the view has yet to follow the user's index.
bool Tracker::note_shown_index(const Place& place) {
  if (const auto found = entries_.find(place); found != entries_.end()) {
    const Entry& entry = found->second;
    shown_indexes_.add(place, entry.base, entry.proposed);
    // The entry may be released at a time when no index can be noted.
    if (entry.base == entry.real.version) discovery_.remember_index(place, entry.real);
    return entry.base == entry.current() ||
           entry.last_merged == std::pair(entry.proposed, entry.current());
  }
  if (!discovery_.remember_users_index(place)) return false;
  const Version& index = discovery_.indexes().at(place).version;
  shown_indexes_.add(place, index, index);
  return true;
}

void Tracker::begin_guest() {
  writers_.begin_guest(last_sync_);
  if (writers_.is_foreground_running()) return;
  discovery_.remember_indexes();
  for (const auto& [place, index] : discovery_.indexes()) {
    note_shown_index(place);
  }
}

/// Any look at the user's files may be the one that finds the work of their git.
void Tracker::note_users_git(Time noticed) {
  const auto is_git_data = std::bind_front(&UserFiles::is_git_data, &user_files_);
  if (!writers_.has_guest() ||
      std::ranges::none_of(user_files_.differences() | std::views::keys, is_git_data))
    return;
  unsettled_until_ = noticed + time_for_git_to_settle;
  unnoted_git_since_ = noticed;
}

/// Until a sync has noted that the view shows the user's new index, a guest's commit on top of that
/// would be taken for one on top of the old index, and so for a conflict.
bool Tracker::must_note_index_soon() const {
  return unnoted_git_since_ && writers_.has_guest() &&
         last_sync_ <= *unnoted_git_since_ + time_for_git_to_settle;
}

bool Tracker::needs_polling() const {
  return user_files_.needs_polling() || !live_view_.missed().empty() || must_note_index_soon();
}

/// No end of a command brings a guest a sync. Without one it would keep the index of the user's old
/// commit, or lack a save that came while it was writing the same file.
bool Tracker::is_sync_due_for_guest(Time started) {
  if (!writers_.has_guest() || writers_.is_foreground_running()) return false;
  note_users_git(started);
  if (must_note_index_soon() || (unnoted_git_since_ && !user_files_.differences().empty()))
    return true;
  const auto waits_for_merge = [this](const auto& each) {
    const Entry& entry = each.second;
    return entry.is_merge_postponed && !held_.is_open_for_writing(each.first);
  };
  if (started < last_sync_ + least_time_between_syncs) return false;
  if (last_sync_ <= unsettled_until_ || unnoted_git_since_) return true;
  if (std::ranges::none_of(entries_ | std::views::values, &Entry::is_merge_postponed)) return false;
  held_.update();
  return std::ranges::any_of(entries_, waits_for_merge);
}

}  // namespace galley::changes
