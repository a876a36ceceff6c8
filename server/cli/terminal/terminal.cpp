#include "cli/terminal/terminal.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "cli/console/live_area.hpp"
#include "cli/console/styled_text.hpp"
#include "session/commands/command_kinds.hpp"

namespace galley::cli {
namespace {

constexpr char escape = '\x1B';
constexpr size_t rows_kept_for_prompt = 8;

const char* ansi_code(Style style) {
  static const std::map<Style, const char*> codes = {
      {Style::bold, "1"},      {Style::dim, "2"},        {Style::red, "31"},
      {Style::green, "32"},    {Style::yellow, "33"},    {Style::cyan, "36"},
      {Style::on_red, "7;31"}, {Style::on_green, "7;32"}};
  return codes.at(style);
}

/// Makes Escape end a line as Enter does. The terminal's own line editing stays.
class EscapeEndsLine {
 public:
  EscapeEndsLine() {
    ::tcgetattr(STDIN_FILENO, &saved_);
    termios changed = saved_;
    changed.c_cc[VEOL] = escape;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &changed);
  }
  ~EscapeEndsLine() { ::tcsetattr(STDIN_FILENO, TCSANOW, &saved_); }
  EscapeEndsLine(const EscapeEndsLine&) = delete;
  EscapeEndsLine& operator=(const EscapeEndsLine&) = delete;

  /// An arrow key sends Escape too, with more right behind it.
  bool swallow_sequence() const {
    termios current{};
    ::tcgetattr(STDIN_FILENO, &current);
    termios immediate = saved_;
    immediate.c_lflag &= ~static_cast<tcflag_t>(ICANON);
    immediate.c_cc[VMIN] = 0;
    immediate.c_cc[VTIME] = 1;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &immediate);
    std::array<char, 16> rest{};
    const bool had_more = ::read(STDIN_FILENO, rest.data(), rest.size()) > 0;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &current);
    return had_more;
  }

 private:
  termios saved_{};
};

/// Empty at the end of input, or on `stop`.
std::string read_input(const std::stop_token& stop) {
  pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
  while (::poll(&request, 1, 50) == 0) {
    if (stop.stop_requested()) return "";
  }
  std::array<char, 4096> bytes{};
  const ssize_t size = ::read(STDIN_FILENO, bytes.data(), bytes.size());
  return {bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace

std::string refusal_at_question(std::string_view command) {
  return fmt::format(
      "{} does not work at this question. Answer it first. An answer that is meant as text must "
      "start with another word.",
      visible_line(shorten(split_first_word(command).first, 64)));
}

bool is_yes(std::string_view answer) {
  return lower_case(answer) == "y" || lower_case(answer) == "yes";
}

bool is_no(std::string_view answer) {
  return lower_case(answer) == "n" || lower_case(answer) == "no";
}

bool is_note(std::string_view answer) {
  return answer.size() > 2 && !is_yes(answer);
}

void write_raw(std::string_view bytes, std::FILE* stream) {
  std::ignore = std::fwrite(bytes.data(), 1, bytes.size(), stream);
  std::ignore = std::fflush(stream);
}

Terminal::Terminal(std::FILE* stream)
    : stream_(stream),
      is_screen_(::isatty(::fileno(stream)) != 0),
      is_interactive_(is_screen_ && ::isatty(STDIN_FILENO) != 0),
      has_colour_(is_screen_ && wants_colour()) {}

Terminal Terminal::on(Screen* screen) {
  Terminal terminal;
  terminal.screen_ = screen;
  return terminal;
}

bool Terminal::erase() {
  const std::optional<std::string> text = std::exchange(erasable_, std::nullopt);
  if (!text || (screen_ == nullptr && !has_colour_)) return false;
  const ScreenSize size = ScreenSize::current();
  size_t printed_rows = 0;
  size_t open_rows = 0;
  for (const std::string_view line : split_lines(*text)) {
    (line.ends_with('\n') ? printed_rows : open_rows) +=
        wrap(without_ending(line), size.columns, Break::anywhere).size();
  }
  if (printed_rows + open_rows + rows_kept_for_prompt > size.rows) return false;
  newlines_ = 2;
  open_line_.clear();
  if (screen_ == nullptr) {
    write_raw(erase_upwards(printed_rows + std::max<size_t>(open_rows, 1) - 1), stream_);
  } else {
    screen_->set_open_line("");
    screen_->erase_rows(printed_rows);
  }
  return true;
}

void Terminal::send(std::string_view styled_text) {
  if (erasable_) *erasable_ += styled_text;
  if (screen_ == nullptr) return write_raw(styled_text, stream_);
  const bool was_open = !open_line_.empty();
  open_line_ += styled_text;
  const std::string lines = take_whole_lines(open_line_);
  const DrawnTogether together(screen_);
  if (!lines.empty()) screen_->print(lines);
  if (was_open || !open_line_.empty()) screen_->set_open_line(open_line_);
}

void Terminal::styled_rows(const std::vector<std::string>& rows) {
  for (const std::string& row : rows) {
    end_line();
    send(row + "\n");
    newlines_ = row.empty() ? newlines_ + 1 : 1;
  }
}

void Terminal::write(std::string_view text, Style style) {
  if (text.empty()) return;
  const std::string visible = make_visible(text);
  const bool is_styled = has_colour_ && style != Style::plain;
  send(is_styled ? fmt::format("\x1B[{}m{}\x1B[0m", ansi_code(style), visible) : visible);
  for (const char character : text) {
    newlines_ = character == '\n' ? newlines_ + 1 : 0;
  }
}

void Terminal::end_line() {
  if (newlines_ == 0) write("\n");
}

void Terminal::line(std::string_view text, Style style) {
  end_line();
  write(text, style);
  end_line();
}

size_t Terminal::width() const {
  winsize size{};
  ::ioctl(::fileno(stream_), TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : std::string::npos;
}

void Terminal::prose(std::string_view text, Style style, std::string_view margin) {
  const size_t room = std::max(width(), margin.size() + 1) - margin.size();
  for (const std::string_view whole : split_lines(text)) {
    for (std::string_view rest = without_ending(whole); !rest.empty();) {
      size_t end = rest.size() <= room ? rest.size() : rest.rfind(' ', room);
      if (end == std::string_view::npos) end = rest.find(' ');
      line(fmt::format("{}{}", margin, rest.substr(0, end)), style);
      rest.remove_prefix(end < rest.size() ? end + 1 : rest.size());
    }
  }
}

void Terminal::paragraph() {
  while (newlines_ < 2) {
    write("\n");
  }
}

/// The terminal hands over whole lines only. A job in the background would be stopped for reading.
void Terminal::read_ahead() {
  if (screen_ != nullptr || !is_interactive_ || ::tcgetpgrp(STDIN_FILENO) != ::getpgrp()) return;
  pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
  while (::poll(&request, 1, 0) > 0) {
    const std::string line = read_input({});
    if (line.empty()) return;
    if (is_note(trim(line))) typed_ahead_.emplace_back(trim(line));
  }
}

void Terminal::set_input_aside() {
  if (screen_ != nullptr) return screen_->drop_answers();
  read_ahead();
  ::tcflush(STDIN_FILENO, TCIFLUSH);
}

std::vector<std::string> Terminal::take_typed_ahead() {
  read_ahead();
  return std::exchange(typed_ahead_, {});
}

std::string Terminal::take_further_lines() {
  std::string lines;
  pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
  while (!has_input_ended_ && ::poll(&request, 1, 0) > 0) {
    const std::string line = read_input({});
    has_input_ended_ = line.empty();
    lines += line;
  }
  return lines;
}

std::optional<std::string> Terminal::ask_at_screen(std::string_view prompt,
                                                   const std::stop_token& stop) {
  end_line();
  std::optional<std::string> answer = screen_->ask(styled(prompt, sgr::cyan), stop);
  write(prompt, Style::cyan);
  write(answer.value_or(""));
  end_line();
  return answer;
}

std::optional<std::string> Terminal::ask(std::string_view prompt, const std::stop_token& stop) {
  std::optional<std::string> answer = read_line(prompt, stop);
  while (answer && session::is_command(*answer)) {
    prose(refusal_at_question(*answer), Style::red);
    answer = read_line(prompt, stop);
  }
  return answer;
}

std::optional<std::string> Terminal::read_line(std::string_view prompt,
                                               const std::stop_token& stop) {
  if (screen_ != nullptr) return ask_at_screen(prompt, stop);
  const EscapeEndsLine mode;
  for (std::string typed; !stop.stop_requested();) {
    end_line();
    write(prompt, Style::cyan);
    write(typed);
    const std::string input = read_input(stop);
    has_input_ended_ = input.empty() && !stop.stop_requested();
    if (input.ends_with('\n')) {
      newlines_ = 1;
      return std::string(trim(typed + input));
    }
    if (!input.ends_with(escape) || !mode.swallow_sequence()) break;
    typed += input.substr(0, input.size() - 1);
  }
  end_line();
  return std::nullopt;
}

}  // namespace galley::cli
