#include "agent/loop.hpp"

#include <fmt/core.h>

#include <optional>

#include "agent/repeats.hpp"

namespace galley::agent {
namespace {

constexpr int step_limit = 1000;

class Loop {
 public:
  Loop(LoopHost& host, model::Listener& listener, const std::stop_token& stop)
      : host_(host), listener_(listener), stop_(stop) {}

  /// Unset if the model should go on.
  std::optional<Stop> step() {
    const model::Reply reply = host_.ask_model(stop_);
    for (const model::ToolCall& call : reply.calls) {
      if (const auto ending = run(call)) return ending;
    }
    if (reply.finish != model::Finish::complete || stop_.stop_requested()) return ending_of(reply);
    if (host_.take_steering()) {
      repeats_ = {};
      return std::nullopt;
    }
    if (!reply.calls.empty() || host_.expects_reports()) return std::nullopt;
    return ending_of(reply);
  }

 private:
  std::optional<Stop> run(const model::ToolCall& call) {
    if (stop_.stop_requested()) return Stop::cancelled;
    const auto start = std::chrono::steady_clock::now();
    CallResult result = host_.run(call, stop_);
    const auto [warning, reason_to_stop] =
        repeats_.add(call, result, std::chrono::steady_clock::now() - start);
    if (!warning.empty()) result.text += "\n" + warning;
    const bool stops_turn = result.stops_turn;
    host_.answer(call, std::move(result));
    if (stops_turn || stop_.stop_requested()) return Stop::cancelled;
    if (reason_to_stop.empty()) return std::nullopt;
    listener_.on_notice("Stopped: " + reason_to_stop);
    return Stop::cut_off;
  }

  Stop ending_of(const model::Reply& reply) {
    if (reply.finish == model::Finish::stopped || stop_.stop_requested()) return Stop::cancelled;
    if (reply.finish == model::Finish::refused) {
      listener_.on_notice("The model's provider withheld the reply.");
      return Stop::refused;
    }
    if (reply.finish == model::Finish::out_of_tokens) {
      listener_.on_notice("The reply was cut short at the model's token limit.");
      return Stop::out_of_tokens;
    }
    if (reply.finish == model::Finish::unknown) {
      listener_.on_notice(
          fmt::format("The reply ended for a reason that Galley does not know: \"{}\". It may be "
                      "incomplete, so no call in it has run. /retry goes on.",
                      reply.finish_reason));
      return Stop::cut_off;
    }
    if (reply.text.empty()) listener_.on_notice("The model ended its turn without a word.");
    return Stop::done;
  }

  LoopHost& host_;
  model::Listener& listener_;
  const std::stop_token& stop_;
  Repeats repeats_;
};

}  // namespace

Stop run_loop(LoopHost& host, model::Listener& listener, const std::stop_token& stop) {
  Loop loop(host, listener, stop);
  for (int step = 0; step < step_limit; ++step) {
    if (const auto ending = loop.step()) return *ending;
  }
  listener.on_notice(
      fmt::format("Stopped after {} steps. Ask the model to go on if it should.", step_limit));
  return Stop::cut_off;
}

}  // namespace galley::agent
