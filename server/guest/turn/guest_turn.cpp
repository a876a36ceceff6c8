// The part of `GuestTurn` that decides what the guest is sent.
#include "guest/turn/guest_turn.hpp"

#include <algorithm>
#include <utility>

#include "agent/approvals/ssh_servers.hpp"
#include "agent/language_servers.hpp"
#include "agent/modes.hpp"
#include "agent/notices.hpp"
#include "agent/surroundings/surroundings.hpp"
#include "base/text.hpp"
#include "guest/turn/briefing.hpp"

namespace galley::guest {

GuestTurn::GuestTurn(const DriverParts& parts, const agent::Turn& turn)
    : parts_(parts),
      frontend_(turn.frontend, time_limit_),
      turn_{frontend_, turn.stop, turn.take_steering} {}

agent::TurnResult GuestTurn::run(agent::Task task) {
  const std::stop_callback on_stop(turn_.stop, [this] { work_.request_stop(); });
  context_.workspace.secrets().refresh_for_command();
  if (context_.settings.get().automatic_since) transcript_.record_changes(false);
  mode_ = agent::enforce_mode(context_, turn_);
  process_ = &parts_.session.ready(parts_.choice, frontend_, turn_.stop);
  if (parts_.session.is_new()) parts_.recorder.forget_conflicts();
  parts_.recorder.begin_calls();
  add_task(std::move(task));
  time_limit_.start(limit_);
  for (;;) {
    const agent::Stop stop = send_prompt();
    if (!goes_on_after(stop)) return {stop, mode_};
    mode_ = agent::enforce_mode(context_, turn_);
    process_ = &parts_.session.ready(parts_.choice, frontend_, turn_.stop);
    if (parts_.session.is_new()) parts_.recorder.forget_conflicts();
    context_.conversation.pin_note("mode", mode_note(context_, mode_));
    agent::tell_ssh_servers(context_);
    add_message("", {});
    if (text_.empty()) add_message("Go on with the task.", {});
    if (parts_.session.is_new()) text_ = briefing(context_, false) + "\n\n" + text_;
    parts_.session.mark_told();
  }
}

bool GuestTurn::is_guest_command(std::string_view text) const {
  const std::string_view word = split_first_word(text).first;
  const auto commands = parts_.offers.get().commands;
  return word.starts_with('/') && commands &&
         std::ranges::count(*commands, word.substr(1), &acp::CommandInfo::name) > 0;
}

void GuestTurn::add_task(agent::Task task) {
  conversation::Conversation& conversation = context_.conversation;
  // A guest knows a command only at the start of a prompt, so the notes wait for the next one.
  if (is_guest_command(task.text)) {
    text_ = conversation.without_secrets(task.text);
    return;
  }
  conversation.pin_note("mode", mode_note(context_, mode_));
  agent::tell_ssh_servers(context_);
  if (!task.text.empty()) agent::tell_open_file(context_, task.open_file);
  const auto unfinished = conversation.read([](const conversation::History& history) {
    const bool is_cut_off = history.stage == conversation::TurnStage::working;
    return is_cut_off ? history.prompts.back().prompt.typed : "";
  });
  // A guest that has crashed may not have kept the prompt.
  if (task.text.empty() && !unfinished.empty())
    conversation.tell_model("Go on with the user's last message, which was: " + unfinished);
  const std::string first =
      parts_.session.is_new() ? briefing(context_, !task.text.empty()) + "\n\n" : "";
  add_message(task.text, std::move(task.images));
  if (text_.empty()) add_message("Go on with the task.", {});
  text_.insert(0, first);
  parts_.session.mark_told();
}

/// Stores a message with the notes that wait, and adds it to the next prompt.
void GuestTurn::add_message(const std::string& text, std::vector<model::Image> images) {
  agent::wait_for_language_servers(context_, turn_.stop);
  agent::show_notices(context_, frontend_);
  agent::pass_notices_to_model(context_);
  parts_.recorder.mention_conflicts();
  if (!images.empty() && !parts_.session.capabilities().takes_images) {
    frontend_.on_notice(fmt::format("Left out, since {} takes none: {}.", parts_.choice.guest.title,
                                    count_of(images.size(), "image")));
    images.clear();
  }
  conversation::Conversation& conversation = context_.conversation;
  if (text.empty() && conversation.read(&conversation::History::pending_notes).empty()) return;
  for (const model::Image& image : images) {
    images_.push_back({image.type, image.base64});
  }
  text_ += (text_.empty() ? "" : "\n\n") + conversation.add_guest_message(text, std::move(images));
}

bool GuestTurn::take_steering() {
  const std::vector<agent::Prompt> prompts =
      turn_.take_steering ? turn_.take_steering() : std::vector<agent::Prompt>();
  for (const agent::Prompt& prompt : prompts) {
    agent::Task task = agent::Task::of(prompt);
    task.prompted.begins_turn = false;
    context_.conversation.secrets().add(task.secrets);
    context_.conversation.add(std::move(task.prompted));
    if (task.open_file) agent::tell_open_file(context_, task.open_file);
    add_message(task.text, std::move(task.images));
  }
  return !prompts.empty();
}

bool GuestTurn::goes_on_after(agent::Stop stop) {
  if (stop != agent::Stop::done || is_stopped()) return false;
  const bool has_news = take_steering() || !text_.empty();
  const bool must_answer = std::exchange(has_unsent_answer_, false);
  if (std::exchange(is_interrupted_, false) || has_news || must_answer) return true;
  try {
    return hooks_.at_turn_end(work_.get_token());
  } catch (const std::runtime_error& failure) {
    // The review must still follow.
    if (!is_stopped())
      frontend_.on_notice(fmt::format("The hooks at the turn's end failed: {}", failure.what()));
    return false;
  }
}

bool GuestTurn::is_stopped() const {
  return work_.stop_requested() || approvals_.was_stopped() || hosts_.was_stopped();
}

}  // namespace galley::guest
