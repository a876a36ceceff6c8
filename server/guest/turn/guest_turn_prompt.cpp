// The part of `GuestTurn` that sends one prompt, and watches over the guest until it has answered.
#include <utility>

#include "base/text.hpp"
#include "guest/turn/guest_turn.hpp"

namespace galley::guest {
namespace {

/// How soon a stop or a change of mode is noticed while the guest is silent.
constexpr auto supervision_interval = std::chrono::milliseconds(20);
constexpr auto call_settling_time = std::chrono::milliseconds(100);
constexpr auto noted_silence = std::chrono::seconds(1);
constexpr auto cancel_timeout = std::chrono::seconds(5);
constexpr size_t turn_text_limit = size_t{16} << 20;

/// Has a prompt answered on a thread of its own, which puts the answer last in the mailbox.
class RunningPrompt {
 public:
  RunningPrompt(GuestProcess& process, const std::string& session_id, std::string text,
                std::vector<acp::ImageBlock> images)
      : process_(process) {
    process.mailbox().open();
    thread_ = std::jthread([&process, session_id, text = std::move(text),
                            images = std::move(images)](const std::stop_token& stop) {
      PromptEnded ended;
      try {
        ended.result = process.connection().prompt(session_id, text, images, stop);
      } catch (const std::exception&) {
        ended.failure = std::current_exception();
      }
      process.mailbox().put(std::move(ended));
    });
  }
  ~RunningPrompt() { process_.mailbox().close(); }
  RunningPrompt(const RunningPrompt&) = delete;
  RunningPrompt& operator=(const RunningPrompt&) = delete;

 private:
  GuestProcess& process_;
  std::jthread thread_;
};

}  // namespace

agent::Stop GuestTurn::send_prompt() {
  for (const std::string& notice : parts_.session.take_notices()) {
    frontend_.on_notice(notice);
  }
  cancelled_at_.reset();
  plan_.clear();
  PromptEnded ended;
  {
    const RunningPrompt running(*process_, parts_.session.id(), std::exchange(text_, {}),
                                std::exchange(images_, {}));
    try {
      ended = await_end();
    } catch (const std::exception&) {
      // Nobody would be watching what it does from here on.
      process_->kill("was stopped");
      ended = {.failure = std::current_exception()};
    }
  }
  if (ended.failure && process_->has_lost_access()) {
    process_->kill("was stopped");
    interrupt();
  }
  show_silence(false);
  hosts_.follow({});
  // A guest that had to be killed, or that answers a cancel with an error, has only stopped.
  const bool has_failed = ended.failure && !cancelled_at_;
  const agent::Stop stop = has_failed ? agent::Stop::cut_off : stop_after(ended.result.reason);
  const bool is_complete = (stop == agent::Stop::done || stop == agent::Stop::refused) &&
                           !is_interrupted_ && !is_stopped();
  const bool is_cut_off = has_failed || is_stopped() || process_->has_ended();
  if (!plan_.empty()) transcript_.add_text({std::exchange(plan_, {})});
  transcript_.finish(is_complete, is_cut_off);
  parts_.meter.end_prompt(ended.result);
  emit_usage();
  report_refusals(context_, frontend_, false);
  if (has_failed) process_->explain(ended.failure);
  return stop;
}

PromptEnded GuestTurn::await_end() {
  for (Clock::time_point heard_at = Clock::now();;) {
    std::optional<Message> message = process_->mailbox().take(supervision_interval);
    if (message) {
      if (const auto* ended = std::get_if<PromptEnded>(&*message)) return *ended;
      show_silence(false);
      if (!limits_whole_turn_) time_limit_.start(limit_);
      std::visit([this](auto& kind) { handle(kind); }, *message);
      heard_at = Clock::now();
    } else {
      const Clock::duration silence = Clock::now() - heard_at;
      if (silence > call_settling_time) transcript_.show_next_call();
      show_silence(silence > noted_silence && transcript_.open_calls().empty());
    }
    hosts_.follow(transcript_.open_calls());
    supervise();
  }
}

void GuestTurn::supervise() {
  if (transcript_.text_size() > turn_text_limit) {
    throw process_->kill(
        fmt::format("flooded its output with more than {} of text in one turn, "
                    "and was stopped",
                    size_text(turn_text_limit)));
  }
  if (process_->has_ended()) return;
  const Clock::time_point now = Clock::now();
  if (is_stopped() && !cancelled_at_) cancelled_at_ = now;
  if (!cancelled_at_) return;
  if (now - *cancelled_at_ > cancel_timeout) {
    const std::string reason =
        fmt::format("went on for {} s after a cancel, and was stopped", cancel_timeout.count());
    frontend_.on_notice(process_->kill(reason).what());
  } else if (now >= next_cancel_) {
    // The cancel is repeated, since the first one may have overtaken the prompt.
    process_->connection().cancel(parts_.session.id());
    next_cancel_ = now + cancel_timeout / 5;
  }
}

void GuestTurn::interrupt() {
  is_interrupted_ = true;
  if (!cancelled_at_) cancelled_at_ = next_cancel_ = Clock::now();
}

void GuestTurn::show_silence(bool is_silent) {
  if (std::exchange(is_silent_, is_silent) == is_silent) return;
  frontend_.on_waiting(is_silent ? parts_.choice.guest.title + " has sent nothing." : "");
}

agent::Stop GuestTurn::stop_after(acp::StopReason reason) {
  if (turn_.stop.stop_requested() || approvals_.was_stopped() || hosts_.was_stopped())
    return agent::Stop::cancelled;
  if (work_.stop_requested()) {
    frontend_.on_notice(
        fmt::format("Stopped after {} s{}, the limit that agent.turn_timeout_s sets.",
                    limit_.count(), limits_whole_turn_ ? "" : " of silence"));
    return agent::Stop::cut_off;
  }
  if (reason == acp::StopReason::max_tokens) return agent::Stop::out_of_tokens;
  if (reason == acp::StopReason::max_turn_requests) return agent::Stop::cut_off;
  // Some guests answer `cancelled` once a call has been refused. The review must still follow.
  return reason == acp::StopReason::refusal ? agent::Stop::refused : agent::Stop::done;
}

void GuestTurn::emit_usage() {
  const Offers::Values offered = parts_.offers.get();
  const acp::client::Option* model = offered.of_category("model");
  const std::string& title = parts_.choice.guest.title;
  frontend_.emit(parts_.meter.usage(
      model == nullptr ? title
                       : fmt::format("{} ({})", title, shorten(model->shown.current, 100))));
}

}  // namespace galley::guest
