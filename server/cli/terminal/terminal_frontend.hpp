#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "agent/turn_driver.hpp"
#include "base/countdown.hpp"
#include "base/synchronized.hpp"
#include "cli/console/markdown/stream.hpp"
#include "cli/terminal/command_output.hpp"
#include "cli/terminal/terminal.hpp"

namespace galley::cli {

struct TerminalOptions {
  bool shows_findings = true;
  bool rewinds_unasked = false;
};

void show_finding(Terminal& terminal, const tools::Finding& finding);

/// Shows a session as text, and asks its questions at the terminal. One thread at a time has the
/// screen, and sub-agents' calls and a command's output are queued while another does.
class TerminalFrontend final : public frontend::Frontend {
 public:
  explicit TerminalFrontend(Terminal& terminal, TerminalOptions options = {})
      : terminal_(terminal), options_(options) {}

  /// A turn that is shown here, and that the lines typed meanwhile steer.
  agent::Turn turn(const std::stop_token& stop);
  /// Shows the last usage that was reported, if any.
  void show_usage();
  std::optional<frontend::ContextUsage> usage() const { return usage_.get(); }
  /// Shows the text as a notice once the model has been silent for long.
  void on_waiting(std::string_view text) override;

  // Only an interactive conversation uses the methods from here on.

  /// With this set, changes wait without a review unless the agent cannot go on without one.
  void set_defers_reviews(bool defers) { defers_reviews_ = defers; }
  bool is_reviewing() const { return is_reviewing_; }
  void forget_usage() {
    usage_.update([](auto& usage) { usage.reset(); });
  }
  /// Shows the rest of what was streaming.
  void end_reply();
  /// Shows what the user has sent.
  void show_message(std::string_view text);
  /// Ends the reply, and then lets `work` write in a paragraph of its own.
  void with_terminal(const std::function<void(Terminal&)>& work);
  /// Shows what has been held back to save time. It never waits for a question.
  void catch_up();

 private:
  /// The kinds of output that an empty line sets apart.
  enum class Block : std::uint8_t { none, text, thought, calls };

  using Backlog = std::vector<std::pair<frontend::Call, tools::Result>>;

  void handle(const frontend::Event& event) override;
  frontend::Answer answer(const frontend::Question& question, const std::stop_token& stop) override;
  std::vector<agent::Prompt> take_steering();
  void report_silence();

  // The caller holds `screen_` for these.
  void show(const frontend::ModelText& event);
  void show(const frontend::ReplyDiscarded& event);
  void show(const frontend::Notice& event);
  void show(const frontend::CallProposed& event);
  void show(const frontend::CallStarted& /*event*/) { was_asked_ = false; }
  // `handle` has queued these two.
  void show(const frontend::CallOutput& /*event*/) {}
  void show(const frontend::PortListening& /*event*/) {}
  void show(const frontend::CallFinished& event);
  void show(const frontend::SettingsChanged& event);
  void show(const frontend::ContextUsage& event) {
    usage_.update([&](auto& usage) { usage = event; });
    forget_reply();
  }
  void show(const frontend::Rewound& event) { show_todos(event.todos); }
  void show_todos(const std::vector<tools::Todo>& todos);
  void forget_reply();
  void show_backlog();
  void show_output();
  void show_markdown();
  void end_markdown();
  void introduce(const frontend::Question& question);
  void begin(Block block);

  Terminal& terminal_;
  const TerminalOptions options_;
  Synchronized<Backlog> backlog_;
  /// These notices come from other threads, which must not wait for the screen.
  Synchronized<std::vector<std::string>> queued_notices_;
  Synchronized<CommandOutput> output_;
  Synchronized<std::optional<frontend::ContextUsage>> usage_;
  std::atomic<bool> defers_reviews_ = false;
  std::atomic<bool> is_reviewing_ = false;
  /// Guards the terminal and the members below.
  std::mutex screen_;
  MarkdownStream markdown_;
  std::chrono::steady_clock::time_point next_rendering_;
  Block block_ = Block::none;
  /// The id of the call whose title is the last thing on the screen, if any.
  std::string shown_call_;
  bool was_asked_ = false;
  /// Some of the reply that is streaming has been shown.
  bool has_reply_begun_ = false;

  Synchronized<std::string> awaited_;
  /// Last, so that its thread ends first. Only the prompt's thread sets and starts it.
  std::optional<Countdown> silence_;
};

}  // namespace galley::cli
