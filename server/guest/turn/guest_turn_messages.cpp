// The part of `GuestTurn` that acts on each of the guest's messages.
#include <utility>

#include "agent/modes.hpp"
#include "base/text.hpp"
#include "guest/turn/briefing.hpp"
#include "guest/turn/forms.hpp"
#include "guest/turn/guest_turn.hpp"
#include "guest/turn/permissions.hpp"

namespace galley::guest {

void GuestTurn::handle(const acp::client::Text& text) {
  transcript_.add_text(text);
}

void GuestTurn::handle(acp::client::CallUpdate& update) {
  if (!transcript_.add_update(std::move(update))) return;
  hosts_.follow(transcript_.open_calls());
  report_refusals(context_, frontend_, true);
  between_calls();
}

void GuestTurn::handle(const acp::UsageUpdate& update) {
  parts_.meter.add(update);
  emit_usage();
}

/// Between two calls a cancel costs the least: the guest has no call to lose, and has just begun to
/// think.
void GuestTurn::between_calls() {
  if (!transcript_.open_calls().empty() || cancelled_at_ || is_stopped()) return;
  if (process_->access() > access_for_guest(context_)) return;
  agent::enforce_mode(context_, turn_);
  const bool is_steered = take_steering();
  if (is_steered || has_unsent_answer_ || process_->access() != access_for_guest(context_))
    interrupt();
}

void GuestTurn::handle(acp::client::PermissionRequest& request) {
  using Answer = acp::client::PermissionRequest::Answer;
  if (cancelled_at_ || is_stopped()) return request.answer(Answer::cancelled);
  const OpenCall& open = transcript_.show_asked(std::move(request.call));
  const std::string id = open.known.id;
  // A guest that was left to plan asks to leave its own mode, but only the user can end Galley's.
  if (open.kind() == acp::ToolKind::switch_mode && mode_ == policy::Mode::plan &&
      !open.output.empty()) {
    plan_ = open.output.text();
    transcript_.add_update({.id = id, .status = acp::ToolStatus::completed});
    cancelled_at_ = next_cancel_ = Clock::now();
    return request.answer(Answer::cancelled);
  }
  try {
    if (!request.can_allow_once)
      throw Error("Not run: the agent offers only a lasting yes, which Galley never gives.");
    authorize(context_, open, approvals_, hooks_, work_.get_token());
    request.answer(Answer::allow_once);
    has_unsent_answer_ = approvals_.take_has_note() || has_unsent_answer_;
  } catch (const Error& refusal) {
    // ACP's refusal has no room for a reason.
    context_.conversation.tell_model(fmt::format(
        "This call was refused: {}\n{}", shorten(open.call.card.title, 200), refusal.what()));
    transcript_.refuse(id, refusal.what());
    request.answer(is_stopped() ? Answer::cancelled : Answer::reject_once);
    has_unsent_answer_ = approvals_.take_has_note() || has_unsent_answer_;
    between_calls();
  }
}

void GuestTurn::handle(const acp::client::FormRequest& form) {
  form.answer(cancelled_at_ || is_stopped() ? std::nullopt : fill_in(context_, form, turn_));
}

}  // namespace galley::guest
