#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "base/stoppable_mutex.hpp"
#include "base/synchronized.hpp"
#include "frontend/frontend.hpp"

namespace galley::session {

/// Passes one attempt's finished calls and its questions on to the front end that all attempts
/// share, under the attempt's name. Any thread may call it.
class AttemptFrontend final : public frontend::Frontend {
 public:
  /// All attempts share `questions`, so that the user gets one at a time.
  AttemptFrontend(Frontend& shared, StoppableMutex& questions, size_t number)
      : shared_(shared), questions_(questions), number_(number) {}

  /// Shows something that is no tool call in the form of one.
  void show(const std::string& title, const tools::Result& result);
  /// The model that has last replied. It is empty if none has.
  std::string model() const { return model_.get(); }
  std::chrono::milliseconds time_in_questions() const {
    return std::chrono::milliseconds(milliseconds_in_questions_);
  }

 private:
  void handle(const frontend::Event& event) override;
  frontend::Answer answer(const frontend::Question& question, const std::stop_token& stop) override;
  frontend::Answer ask_in_turn(const frontend::Question& question, const std::stop_token& stop);
  frontend::Call labelled(frontend::Call call) const;

  Frontend& shared_;
  StoppableMutex& questions_;
  const size_t number_;
  Synchronized<std::string> model_;
  std::atomic<std::int64_t> milliseconds_in_questions_ = 0;
};

}  // namespace galley::session
