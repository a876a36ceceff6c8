#pragma once

#include "cli/console/styled_text.hpp"

namespace galley::cli {

struct ScreenSize {
  size_t columns = 80;
  size_t rows = 24;

  static ScreenSize current();
};

/// Returns the codes that erase the cursor's row and so many above it, and leave the cursor there.
std::string erase_upwards(size_t rows);

/// The last rows of the terminal, which are drawn anew as they change. All else is printed above
/// them once, and so stays in the terminal's own scrollback.
class LiveArea {
 public:
  /// Prints `lines`, which is empty or ends in a newline, and then `rows`. Those must fit the
  /// screen, and one may have the `cursor_mark`.
  void draw(std::string_view lines, const Rows& rows, ScreenSize size);
  /// Forgets what is on the screen, after another program has written to the terminal.
  void forget() { rows_.clear(); }

 private:
  size_t rows_above_cursor(size_t columns) const;

  Rows rows_;
};

}  // namespace galley::cli
