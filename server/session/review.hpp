#pragma once

#include "changes/draft.hpp"
#include "conversation/conversation.hpp"
#include "galley/sandbox/jail.hpp"

namespace galley::session {

/// One sitting in which the user decides on the draft. All that it lands is undone together, and
/// the model hears of each decision with the next message.
class Review {
 public:
  Review(changes::Draft& draft, const sandbox::Jail& jail,
         conversation::Conversation& conversation);

  /// What waits now.
  std::vector<changes::Change> changes() const;
  std::vector<changes::Outcome> decide(const std::vector<changes::Decision>& decisions);
  const std::vector<changes::Outcome>& outcomes() const { return outcomes_; }

  const changes::Blobs& blobs() const { return draft_.blobs(); }
  const sandbox::Jail& jail() const { return jail_; }

  /// The agent cannot go on as it wants to while anything waits.
  bool holds_up_work = false;

 private:
  void tell_model(const changes::Outcome& outcome);

  changes::Draft& draft_;
  const sandbox::Jail& jail_;
  conversation::Conversation& conversation_;
  std::string batch_;
  std::vector<changes::Outcome> outcomes_;
};

/// Whether the user wrote something that the model should answer.
bool has_notes(const Review& review);

/// Tells the model, and returns what to tell the user.
std::string report_undo(conversation::Conversation& conversation, const changes::Undone& undone,
                        const sandbox::Jail& jail);

}  // namespace galley::session
