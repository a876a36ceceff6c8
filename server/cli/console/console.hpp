#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "cli/console/composer.hpp"
#include "cli/console/live_area.hpp"
#include "cli/terminal/screen.hpp"

namespace galley::cli {

/// What the user wants of the conversation.
struct Request {
  enum class Kind : std::uint8_t {
    message,
    /// A command that was typed in place of an answer. The question stays open.
    command_at_question,
    stop,
    leave,
    next_mode,
    open_editor,
    forward_ports
  };

  Kind kind = Kind::message;
  std::string text;
};

/// What is shown around the prompt.
struct Status {
  /// Set while a turn runs.
  std::optional<std::chrono::steady_clock::time_point> started;
  bool is_stopping = false;
  /// The messages that the turn has yet to take.
  std::vector<std::string> queued;
  /// Styled text, for the last row.
  std::string summary;
};

/// The terminal during a conversation: output above, and below it a prompt that is always there. It
/// owns the thread that reads keys and draws. Any thread may call it.
class Console final : public Screen {
 public:
  using Clock = std::chrono::steady_clock;

  /// While one lives, the terminal is as the shell left it, for another program to use. Outside a
  /// conversation it does nothing.
  class Released {
   public:
    Released();
    ~Released();
    Released(const Released&) = delete;
    Released& operator=(const Released&) = delete;
  };

  Console(Suggester suggest, std::vector<std::string> history);
  ~Console() override;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// Returns false outside a conversation.
  static bool print_if_open(std::string_view lines);

  /// Unset after `timeout`, or a call of `interrupt_wait`.
  std::optional<Request> next_request(Clock::duration timeout);
  void interrupt_wait();
  void set_status(Status status);
  /// Puts text into the prompt, before what the user has typed there since.
  void give_back(const std::string& text);
  void update_suggestions();
  /// Tells the user, if they seem to be elsewhere.
  void notify(std::string_view text);
  void set_notifies(bool notifies);

  void print(std::string_view lines) override;
  void erase_rows(size_t count) override;
  void set_open_line(std::string line) override;
  void set_preview(Rows rows) override;
  void hold_drawing(bool holds) override;
  void begin_question() override;
  void end_question() override;
  std::optional<std::string> ask(std::string prompt, const std::stop_token& stop) override;
  void drop_answers() override;

 private:
  struct Question {
    Clock::time_point began = Clock::now();
    /// Empty between two prompts.
    std::string prompt;
    bool has_keyboard = false;
    bool has_notified = false;
    std::deque<std::optional<std::string>> answers;
  };

  /// Makes a change with the lock held, and has it drawn.
  void change(const auto& work);
  void run(const std::stop_token& stop);

  // The caller holds the mutex for these.
  bool read_keys(bool is_readable, bool has_paused);
  void press(const Key& key);
  bool press_anywhere(const Key& key);
  void press_in_question(Question& question, const Key& key);
  void press_in_composer(const Key& key);
  void request(Request::Kind kind, std::string text = "");
  void offer_keyboard();
  void notify_if_away(std::string_view text);
  void release();
  void reclaim();
  void draw();
  Rows output_rows(ScreenSize size) const;
  Rows prompt_rows(ScreenSize size) const;
  std::string activity() const;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  sandbox::Pipe wakeups_ = sandbox::Pipe::open();
  bool is_woken_ = false;
  bool is_released_ = false;
  int drawing_holds_ = 0;

  KeyDecoder decoder_;
  Composer composer_;
  TextArea answer_;
  std::optional<Question> question_;
  std::deque<std::optional<Request>> requests_;
  Clock::time_point last_key_ = Clock::now();
  Clock::time_point last_typing_;
  /// Unset until the terminal reports it, which not all do.
  std::optional<bool> has_focus_;
  bool notifies_ = true;

  LiveArea area_;
  std::string unprinted_;
  std::string open_line_;
  Rows preview_;
  Status status_;
  std::string hint_;
  std::jthread thread_;
};

/// Gives "8s" or "2m 05s".
std::string duration_text(Console::Clock::duration length);

}  // namespace galley::cli
