#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace galley::cli {

/// What a `Terminal` writes to and asks at in a conversation, where a prompt stays below the
/// output. All text is styled text. Any thread may call it.
class Screen {
 public:
  virtual ~Screen() = default;

  /// Prints whole lines.
  virtual void print(std::string_view lines) = 0;
  /// Erases the last rows that have been printed, which must all be in view.
  virtual void erase_rows(size_t count) = 0;
  /// Shows the start of a line, below all that has been printed.
  virtual void set_open_line(std::string line) = 0;
  /// Shows rows that may yet change, below that.
  virtual void set_preview(std::vector<std::string> rows) = 0;
  /// See `DrawnTogether`.
  virtual void hold_drawing(bool holds) = 0;

  /// All that is asked between these two is one question, which has the keyboard from its first
  /// prompt on.
  virtual void begin_question() = 0;
  virtual void end_question() = 0;
  /// See `Terminal::ask`.
  virtual std::optional<std::string> ask(std::string prompt, const std::stop_token& stop) = 0;
  /// Drops the answers that have been typed ahead of their prompts.
  virtual void drop_answers() = 0;
};

/// Keeps the changes that are made while it lives from being drawn one by one. The screen may be
/// null.
class DrawnTogether {
 public:
  explicit DrawnTogether(Screen* screen) : screen_(screen) {
    if (screen_ != nullptr) screen_->hold_drawing(true);
  }
  ~DrawnTogether() {
    if (screen_ != nullptr) screen_->hold_drawing(false);
  }
  DrawnTogether(const DrawnTogether&) = delete;
  DrawnTogether& operator=(const DrawnTogether&) = delete;

 private:
  Screen* screen_;
};

/// Calls `begin_question` and `end_question`. The screen may be null.
class OpenQuestion {
 public:
  explicit OpenQuestion(Screen* screen) : screen_(screen) {
    if (screen_ != nullptr) screen_->begin_question();
  }
  ~OpenQuestion() {
    if (screen_ != nullptr) screen_->end_question();
  }
  OpenQuestion(const OpenQuestion&) = delete;
  OpenQuestion& operator=(const OpenQuestion&) = delete;

 private:
  Screen* screen_;
};

}  // namespace galley::cli
