#pragma once

#include <deque>
#include <future>

#include "cli/chat/chat.hpp"
#include "cli/chat/suggestions.hpp"
#include "cli/console/console.hpp"
#include "cli/terminal/interrupts.hpp"

namespace galley::cli {

/// Passes the user's requests from the console to the chat, and keeps the status up to date. Each
/// turn has a thread of its own, so that the user can go on typing.
class ConsoleLoop {
 public:
  ConsoleLoop(const session::Options& options, std::unique_ptr<session::Session>& session);

  /// Returns once the user has left, and the last turn has ended.
  void run(Interrupts& interrupts);

 private:
  void handle(const Request& request, const std::stop_token& interrupt);
  void take_message(const std::string& text, const std::stop_token& stop);
  void take_command_at_question(const std::string& text, const std::stop_token& stop);
  void choose_next_mode();
  void settle_mode();
  void edit_message(const std::string& text);
  void start_next();
  void end_turn();
  void give_back_queued(std::string first = "");
  std::vector<std::string> take_steering();
  void show_status();
  std::string summary() const;

  Suggestions suggestions_;
  Console console_;
  Chat chat_;
  /// The messages and commands that wait for the turn to take them, or to end.
  Synchronized<std::deque<std::string>> queued_;
  bool is_leaving_ = false;
  bool starts_anew_ = false;
  /// Set while Shift-Tab has come to a mode, and may only be passing through.
  std::optional<policy::Mode> pending_mode_;
  Console::Clock::time_point pending_mode_due_;
  size_t waiting_changes_ = 0;
  Console::Clock::time_point next_count_;

  std::string turn_text_;
  Console::Clock::time_point turn_start_;
  /// Valid while a turn runs.
  std::future<Chat::Outcome> outcome_;
  std::jthread turn_;
};

}  // namespace galley::cli
