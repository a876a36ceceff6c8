#pragma once

#include "cli/chat/message_history.hpp"
#include "cli/chat/port_notices.hpp"
#include "cli/terminal/terminal_frontend.hpp"

namespace galley::cli {

/// Answers what the user sends in a conversation, however it has been typed. It shows every error
/// and goes on. One thread calls `send`, and meanwhile another may call the rest but the two that
/// replace the session.
class Chat {
 public:
  struct Outcome {
    bool was_stopped = false;
    /// An error has kept the message from being taken, so the user should get it back.
    bool was_refused = false;
  };
  using Steering = std::function<std::vector<std::string>()>;

  /// `start_anew` and `go_to_picked` replace the `session`. The screen is null on a dumb terminal.
  Chat(session::Options options, std::unique_ptr<session::Session>& session, Screen* screen);
  ~Chat();
  Chat(const Chat&) = delete;
  Chat& operator=(const Chat&) = delete;

  /// Says where the user is, and where a resumed conversation stood.
  void greet();
  /// `take_steering` returns the messages for the model that have been sent since its last call.
  Outcome send(const std::string& text, const std::stop_token& stop, const Steering& take_steering);
  /// Runs a slash command that `works_during_turn` while a turn is running.
  void send_beside_turn(const std::string& text, const std::stop_token& stop);
  /// Says that a queued text will not be sent, and keeps it in the history.
  void drop(const std::string& text);
  /// Never waits for a question.
  void show_side_error(const std::string& text);
  void start_anew();
  /// Between turns, goes on in the session that `/pick` has chosen. Returns false if there is none.
  bool go_to_picked();
  void forward_offered_ports();

  session::Session& session() const { return *session_; }
  TerminalFrontend& frontend() { return frontend_; }
  std::optional<frontend::ContextUsage> usage() const { return frontend_.usage(); }
  Terminal& terminal() { return terminal_; }
  /// Returns whether another process has decided on the draft since the last call.
  bool take_was_reviewed() { return was_reviewed_.exchange(false); }

 private:
  void replace_session(const session::Options& options, std::string notice);
  void listen();
  void stop_listening();
  void remember(const std::string& text);
  agent::Prompt show_as_prompt(const std::string& text, TerminalFrontend& frontend);
  bool answer_here(const std::string& text, TerminalFrontend& frontend);
  agent::Stop ask_session(const agent::Prompt& prompt, const agent::Turn& turn);
  void show_waiting_changes();

  const session::Options options_;
  std::unique_ptr<session::Session>& session_;
  MessageHistory history_;
  Terminal terminal_;
  TerminalFrontend frontend_{terminal_};
  /// Shows what comes beside a turn, and so never waits for one of its questions.
  Terminal side_terminal_;
  TerminalFrontend side_frontend_{side_terminal_};
  std::unique_ptr<PortNotices> ports_;
  std::string picked_session_;
  std::atomic<bool> was_reviewed_ = false;
};

/// Whether the text is `/quit`, or `/new`. These need the turn to have ended.
bool asks_to_leave(std::string_view text);
bool asks_to_start_anew(std::string_view text);
/// Whether it can join a running turn.
bool can_steer(const std::string& text);

size_t count_waiting_changes(const session::Session& session);

}  // namespace galley::cli
