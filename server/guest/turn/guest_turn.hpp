#pragma once

#include "agent/hooks/hooks.hpp"
#include "agent/timed_frontend.hpp"
#include "guest/connection/guest_session.hpp"
#include "guest/turn/host_questions.hpp"
#include "guest/turn/usage_meter.hpp"

namespace galley::guest {

/// The parts of a `Driver` that last from turn to turn.
struct DriverParts {
  const agent::AgentContext& context;
  const config::GuestChoice& choice;
  GuestSession& session;
  Offers& offers;
  agent::ChangeRecorder& recorder;
  UsageMeter& meter;
};

/// One turn of a guest. It may take several prompts: ACP has no way to add to a running one, so a
/// message that steers or a change of access cancels it between two calls, and sends another.
class GuestTurn {
 public:
  GuestTurn(const DriverParts& parts, const agent::Turn& turn);

  agent::TurnResult run(agent::Task task);

 private:
  using Clock = std::chrono::steady_clock;

  void add_message(const std::string& text, std::vector<model::Image> images);
  void add_task(agent::Task task);
  bool is_guest_command(std::string_view text) const;
  bool take_steering();
  bool goes_on_after(agent::Stop stop);

  agent::Stop send_prompt();
  PromptEnded await_end();
  void supervise();
  void interrupt();
  void show_silence(bool is_silent);
  agent::Stop stop_after(acp::StopReason reason);
  void emit_usage();

  void handle(const acp::client::Text& text);
  void handle(acp::client::CallUpdate& update);
  void handle(const acp::PlanUpdate& plan) { transcript_.add_plan(plan); }
  void handle(const acp::UsageUpdate& update);
  void handle(acp::client::PermissionRequest& request);
  void handle(const acp::client::FormRequest& form);
  void handle(const PromptEnded& /*ended*/) {}
  void between_calls();
  bool is_stopped() const;

  const DriverParts parts_;
  const agent::AgentContext& context_ = parts_.context;
  /// Ends the guest's work when the user stops the turn or time is up.
  std::stop_source work_;
  Countdown time_limit_{[this] { work_.request_stop(); }};
  /// If the user has set no limit, the default counts from the guest's last message.
  const bool limits_whole_turn_ = has_set_time_limit(*context_.runtime.config());
  const std::chrono::seconds limit_ = context_.runtime.config()->turn_timeout;
  agent::TimedFrontend frontend_;
  const agent::Turn turn_;
  agent::Approvals approvals_{context_, turn_};
  tools::ToolContext hook_tools_{.workspace = context_.workspace, .runtime = context_.runtime};
  agent::Hooks hooks_{context_, hook_tools_, parts_.recorder, approvals_, turn_};
  Transcript transcript_{context_, frontend_, parts_.recorder};

  GuestProcess* process_ = nullptr;
  policy::Mode mode_ = policy::Mode::ask;
  /// What the next prompt holds.
  std::string text_;
  std::vector<acp::ImageBlock> images_;
  /// The prompt was cut short for another to follow.
  bool is_interrupted_ = false;
  bool has_unsent_answer_ = false;
  /// The guest has offered its plan as a call, which ends its work in `plan` mode.
  std::string plan_;
  std::optional<Clock::time_point> cancelled_at_;
  Clock::time_point next_cancel_;
  bool is_silent_ = false;
  HostQuestions hosts_{context_, turn_};
};

}  // namespace galley::guest
