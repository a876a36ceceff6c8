#include "cli/console/live_area.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cli/terminal/terminal.hpp"

namespace galley::cli {
namespace {

/// These hold back the display and hide the cursor while a frame is drawn.
constexpr std::string_view frame_start = "\x1B[?2026h\x1B[?25l";
constexpr std::string_view frame_end = "\x1B[?25h\x1B[?2026l";
/// Erasing from the top left corner would make tmux save the screen, so this steps aside first.
constexpr std::string_view erase_downwards = "\x1B[2K\x1B[C\x1B[J\r";
/// Without wrapping, a row stays one row even where the terminal finds a character wider.
constexpr std::string_view wrapping_off = "\x1B[?7l";
constexpr std::string_view wrapping_on = "\x1B[?7h";

std::string move_cursor(size_t count, char direction) {
  return count == 0 ? "" : fmt::format("\x1B[{}{}", count, direction);
}

std::string back_to_mark(const Rows& rows) {
  for (size_t index = 0; index < rows.size(); ++index) {
    const size_t mark = rows[index].find(cursor_mark);
    if (mark == std::string::npos) continue;
    return "\r" + move_cursor(rows.size() - 1 - index, 'A') +
           move_cursor(columns_of(std::string_view(rows[index]).substr(0, mark)), 'C');
  }
  return "";
}

}  // namespace

ScreenSize ScreenSize::current() {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  if (size.ws_col == 0 || size.ws_row == 0) return {};
  return {std::max<size_t>(size.ws_col, 8), std::max<size_t>(size.ws_row, 2)};
}

std::string erase_upwards(size_t rows) {
  return fmt::format("\r{}{}", move_cursor(rows, 'A'), erase_downwards);
}

/// A terminal that has become narrower has wrapped the rows that no longer fit.
size_t LiveArea::rows_above_cursor(size_t columns) const {
  size_t count = 0;
  for (const std::string& row : rows_) {
    const size_t mark = row.find(cursor_mark);
    if (mark != std::string::npos) return count + columns_of(row.substr(0, mark)) / columns;
    count += wrap(row, columns, Break::anywhere).size();
  }
  return count > 0 ? count - 1 : 0;
}

void LiveArea::draw(std::string_view lines, const Rows& rows, ScreenSize size) {
  if (lines.empty() && rows == rows_) return;
  std::string text = fmt::to_string(fmt::join(rows, "\n"));
  std::erase(text, cursor_mark);
  write_raw(fmt::format("{}\r{}{}{}{}{}{}{}{}", frame_start,
                        move_cursor(rows_above_cursor(size.columns), 'A'), erase_downwards, lines,
                        wrapping_off, text, wrapping_on, back_to_mark(rows), frame_end));
  rows_ = rows;
}

}  // namespace galley::cli
