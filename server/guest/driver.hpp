#pragma once

#include <thread>

#include "agent/change_recorder.hpp"
#include "agent/turn_driver.hpp"
#include "base/stoppable_mutex.hpp"
#include "guest/connection/guest_session.hpp"
#include "guest/turn/usage_meter.hpp"

namespace galley::guest {

/// Goes before the id of a guest's option, to keep it apart from Galley's own.
inline constexpr std::string_view option_prefix = "agent.";

/// Has another coding agent work on a session's turns: the one that its model names. It owns the
/// guest's process, which lasts from turn to turn until the session is idle.
class Driver final : public agent::TurnDriver {
 public:
  explicit Driver(const agent::AgentContext& context) : context_(context) {}

  // One thread at a time calls these.

  void prepare(const agent::Task& task, const agent::Turn& turn) override;
  agent::TurnResult run(agent::Task task, const agent::Turn& turn) override;
  /// Starts the guest without a prompt, so that its options are known. `choice` is a model's name,
  /// and the session's own if it is empty.
  void start(const agent::Turn& turn, const std::string& choice = "");
  /// Starts the guest if need be, and gives it a moment to list its commands.
  void await_commands(const agent::Turn& turn);
  /// Ends the guest and all that it has started. Its session is resumed with the next prompt.
  void stop();
  frontend::ContextUsage usage() const;

  /// Starts a `Purpose::preview` of the chosen guest, or stops if there is none, and returns at
  /// once. The next prompt reports a failure. One thread calls it, which need not be the turn's.
  void follow_choice();

  // Any thread may call the rest.

  bool is_chosen() const { return context_.has_guest(); }
  /// These two are empty until the chosen guest has started. Ids have `option_prefix`.
  std::vector<acp::ConfigOption> options() const;
  std::vector<acp::CommandInfo> commands() const;
  /// Holds from the next prompt on, and is stored. Throws, listing what there is, for an unknown
  /// option or value.
  void choose(const std::string& id, const std::string& value);
  /// Grows whenever the options or the commands change, which they may do at any time.
  size_t revision() const { return offers_.revision(); }
  /// Sets who is told of that, on any thread. Empty for nobody.
  void set_listener(std::function<void()> listener) { offers_.set_listener(std::move(listener)); }

 private:
  class Use;

  config::GuestChoice find(const std::string& choice) const;
  Offers::Values chosen_offers() const;
  void make_ready(const config::GuestChoice& choice, const agent::Turn& turn);
  void stop_if_idle();

  const agent::AgentContext& context_;
  Offers offers_;
  /// Held by whoever uses `session_`.
  StoppableMutex in_use_;
  std::atomic<bool> was_stopped_idle_ = false;
  GuestSession session_{context_, offers_};
  /// The guest of the turn, which a change of model leaves alone.
  config::GuestChoice choice_;
  agent::ChangeRecorder recorder_{context_, agent::Worker::guest};
  UsageMeter meter_{context_.conversation};
  /// Made on first use, since it has a thread.
  std::optional<Countdown> idle_timer_;
  std::jthread starter_;
};

}  // namespace galley::guest
