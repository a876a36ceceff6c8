#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "cli/terminal/screen.hpp"

namespace galley::cli {

enum class Style : std::uint8_t { plain, bold, dim, red, green, yellow, cyan, on_red, on_green };

/// An output stream, and the user behind it if there is one, for one thread at a time. No text that
/// passes through here can send the terminal a control sequence.
class Terminal {
 public:
  explicit Terminal(std::FILE* stream = stdout);
  /// In a conversation, which has a `screen` unless the terminal is dumb.
  static Terminal on(Screen* screen);

  Screen* screen() const { return screen_; }
  bool is_screen() const { return is_screen_; }
  bool is_interactive() const { return is_interactive_; }

  /// The width in columns, which is very large if the stream is no terminal.
  size_t width() const;

  void write(std::string_view text, Style style = Style::plain);
  /// Writes on a line of its own.
  void line(std::string_view text, Style style = Style::plain);
  /// Like `line`, for prose: each line starts with `margin`, and breaks between words to fit.
  void prose(std::string_view text, Style style, std::string_view margin = "");
  /// Writes rows that `styled` has already made safe, each on a line of its own.
  void styled_rows(const std::vector<std::string>& rows);
  void end_line();
  /// Leaves one empty line before what follows.
  void paragraph();

  /// Starts to note what is written, so that it can be erased. Call it right after `paragraph`.
  void begin_erasable() { erasable_ = ""; }
  void end_erasable() { erasable_.reset(); }
  /// Erases all since `begin_erasable`. Returns false, and erases nothing, if the stream is no
  /// capable terminal or if some of the text may have scrolled out of view.
  bool erase();

  /// Saves what has been typed so far, so that it is not taken as the answer to the next question.
  void set_input_aside();
  /// The messages that were typed while nothing was asked.
  std::vector<std::string> take_typed_ahead();
  /// Reads a line. Unset for Escape, the end of input, or `stop`.
  std::optional<std::string> read_line(std::string_view prompt, const std::stop_token& stop);
  /// Like `read_line`, for the answer to a question. A slash command is never taken for the answer.
  std::optional<std::string> ask(std::string_view prompt, const std::stop_token& stop);
  /// Returns the lines that have come along with the last answer, as those of a paste do.
  std::string take_further_lines();
  bool has_input_ended() const { return has_input_ended_; }

 private:
  void send(std::string_view styled_text);
  void read_ahead();
  std::optional<std::string> ask_at_screen(std::string_view prompt, const std::stop_token& stop);

  std::FILE* stream_;
  bool is_screen_;
  bool is_interactive_;
  bool has_colour_;
  /// How many newlines the output ends in.
  int newlines_ = 2;
  std::vector<std::string> typed_ahead_;
  bool has_input_ended_ = false;
  Screen* screen_ = nullptr;
  /// The screen has yet to be given this as a whole line.
  std::string open_line_;
  std::optional<std::string> erasable_;
};

/// The error for a command that was typed in place of an answer.
std::string refusal_at_question(std::string_view command);
bool is_yes(std::string_view answer);
bool is_no(std::string_view answer);
/// Whether an answer is long enough to be a note, and not just a mistyped key.
bool is_note(std::string_view answer);

/// Writes bytes as they are.
void write_raw(std::string_view bytes, std::FILE* stream = stdout);

}  // namespace galley::cli
