#pragma once

#include <atomic>

#include "base/countdown.hpp"
#include "galley/protocol/extension_peers.hpp"
#include "session/session.hpp"

namespace galley::acp {

/// Tells a client the limits of a session's commands and what they use: once a second during a turn
/// or background work, and never in an idle session. Any thread may call it.
class LiveResources {
 public:
  LiveResources(extension::Client& client, session::Session& session)
      : client_(client), session_(session) {}

  /// Sends the first figures, unless that has been done.
  void introduce();
  void begin_turn();
  void end_turn();

 private:
  struct CpuSample {
    Countdown::Clock::time_point taken;
    std::chrono::milliseconds used{0};
  };

  std::optional<extension::Meter> measure_cpu(bool is_at_work);
  void publish(bool is_at_work);
  void poll();

  extension::Client& client_;
  session::Session& session_;
  std::once_flag introduced_;
  std::atomic<bool> is_in_turn_ = false;
  /// Guards `published_` and `last_cpu_sample_`.
  std::mutex mutex_;
  std::optional<extension::Resources> published_;
  CpuSample last_cpu_sample_;
  /// Measuring can take long, so it has this timer's thread.
  Countdown next_poll_{[this] { poll(); }};
};

}  // namespace galley::acp
