#pragma once

#include <deque>
#include <mutex>

#include "agent/turn_driver.hpp"
#include "base/synchronized.hpp"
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

 private:
  /// The kinds of output that an empty line sets apart.
  enum class Block : std::uint8_t { none, text, thought, calls };

  /// Picks the first lines of a command's output as they come, and the last ones at its end.
  class Output {
   public:
    void append(std::string_view bytes);
    void finish();
    /// Returns the lines that are due to be shown.
    std::vector<std::string> take_lines();

   private:
    void end_line();

    std::vector<std::string> due_;
    std::string line_;
    std::deque<std::string> last_lines_;
    size_t count_ = 0;
  };

  using Backlog = std::vector<std::pair<frontend::Call, tools::Result>>;

  void handle(const frontend::Event& event) override;
  frontend::Answer answer(const frontend::Question& question, const std::stop_token& stop) override;
  std::vector<agent::Prompt> take_steering();

  // The caller holds `screen_` for these.
  void show(const frontend::ModelText& event);
  void show(const frontend::Notice& event);
  void show(const frontend::CallProposed& event);
  void show(const frontend::CallStarted& /*event*/) { was_asked_ = false; }
  /// `handle` has queued it.
  void show(const frontend::CallOutput& /*event*/) {}
  void show(const frontend::CallFinished& event);
  void show(const frontend::SettingsChanged& event);
  void show(const frontend::ContextUsage& event) { usage_ = event; }
  void show(const frontend::Rewound& event) { show_todos(event.todos); }
  void show(const frontend::PortListening& event) { show(frontend::Notice{event.text}); }
  void show_todos(const std::vector<tools::Todo>& todos);
  void show_backlog();
  void show_output();
  void begin(Block block);

  Terminal& terminal_;
  const TerminalOptions options_;
  Synchronized<Backlog> backlog_;
  Synchronized<Output> output_;
  /// Guards the terminal and the members below.
  std::mutex screen_;
  std::optional<frontend::ContextUsage> usage_;
  Block block_ = Block::none;
  /// The id of the call whose title is the last thing on the screen, if any.
  std::string shown_call_;
  bool was_asked_ = false;
};

}  // namespace galley::cli
