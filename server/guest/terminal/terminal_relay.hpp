#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "galley/sandbox/command.hpp"
#include "guest/terminal/user_terminal.hpp"

namespace galley::guest {

/// Owns a guest's pseudo-terminal, and the thread that passes keys, output and sizes between that
/// and the user's terminal. The guest never gets a descriptor of the user's.
class TerminalRelay {
 public:
  /// On `stop`, the guest gets SIGHUP, and a moment in which to save its state.
  explicit TerminalRelay(const std::stop_token& stop);
  /// Shows the rest of the output. The guest must have ended.
  ~TerminalRelay();
  TerminalRelay(const TerminalRelay&) = delete;
  TerminalRelay& operator=(const TerminalRelay&) = delete;

  sandbox::CommandTerminal for_command() const {
    return {device_.get(), path_, guests_stops_.get()};
  }
  /// Says when the guest has to be killed.
  std::stop_token kill_token() const { return kill_.get_token(); }

 private:
  using Clock = std::chrono::steady_clock;

  void open_pseudo_terminal();
  void relay(const std::stop_token& stop, const std::stop_token& done);
  void wait_and_pass_on();
  bool pass_output();
  void pass_waiting_output();
  void read_keys();
  void write_keys();
  void suspend_with_guest();
  void hang_up();

  UserTerminal user_;
  sandbox::Fd master_;
  /// The device stays open here, so that the guest's last output can be read after it has exited.
  sandbox::Fd device_;
  std::string path_;
  sandbox::Fd stops_;
  sandbox::Fd guests_stops_;
  sandbox::Pipe wake_ = sandbox::Pipe::open();
  /// What the guest's terminal has had no room for yet.
  std::string keys_;
  std::optional<Clock::time_point> kill_at_;
  std::stop_source kill_;
  std::jthread thread_;
};

}  // namespace galley::guest
