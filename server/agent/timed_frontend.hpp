#pragma once

#include "base/countdown.hpp"
#include "frontend/frontend.hpp"

namespace galley::agent {

/// Pauses a turn's time limit while the user is being asked.
class TimedFrontend final : public frontend::Frontend {
 public:
  TimedFrontend(Frontend& inner, Countdown& time_limit) : inner_(inner), time_limit_(time_limit) {}

  void on_waiting(std::string_view text) override { inner_.on_waiting(text); }

 private:
  void handle(const frontend::Event& event) override { inner_.emit(event); }
  frontend::Answer answer(const frontend::Question& question,
                          const std::stop_token& stop) override {
    const Countdown::Pause pause(time_limit_);
    return inner_.ask(question, stop);
  }

  Frontend& inner_;
  Countdown& time_limit_;
};

}  // namespace galley::agent
