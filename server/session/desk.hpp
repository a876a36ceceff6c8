#pragma once

#include "model/choice.hpp"
#include "session/background_work.hpp"
#include "session/review.hpp"
#include "session/state.hpp"

namespace galley::session {

/// What the user can see and do in a session at any time, while a turn goes on. For as long as it
/// lives the turn cannot touch the draft, so let go of it soon.
class Desk {
 public:
  explicit Desk(State& state) : state_(state), lock_(state.workspace.draft().mutex()) {}

  const changes::Draft& draft() const { return state_.workspace.draft(); }
  bool can_undo() { return state_.workspace.draft().can_undo(); }
  const conversation::History& history() const { return state_.conversation.history(); }
  const config::Config& config() const { return state_.workspace.config(); }
  std::vector<BackgroundWork> background_work() const { return list_work(state_); }

  /// Catches up with the user's files and with background commands, unless a command is running.
  void refresh();
  /// Brings the draft up to date for the three below. Throws if they cannot be done now.
  void prepare();

  std::vector<changes::Outcome> decide(const std::vector<changes::Decision>& decisions);
  /// Puts the user's own text in place of the proposed one.
  void amend(const changes::Change& change, std::string_view text);
  changes::Undone undo(bool gives_up);
  void stop(const std::string& work_id) { stop_work(state_, work_id); }

 private:
  State& state_;
  std::lock_guard<std::recursive_mutex> lock_;
};

/// Whether it leads to one text file that an editor can show and write without loss.
bool can_amend(const changes::Change& change, const changes::Blobs& blobs);

}  // namespace galley::session
