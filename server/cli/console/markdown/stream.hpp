#pragma once

#include "cli/console/styled_text.hpp"

namespace galley::cli {

/// Renders Markdown that comes in pieces.
class MarkdownStream {
 public:
  struct Update {
    /// These rows will not change any more, and are returned only once.
    Rows settled;
    /// These follow them, as they look for now.
    Rows unsettled;
  };

  void append(std::string_view text);
  bool has_new_text() const { return has_new_text_; }
  Update update(size_t width);
  /// Returns all the rows that are left, and starts anew.
  Rows finish(size_t width);

 private:
  Rows render_start(size_t size, size_t width);

  /// Starts at the first block that has not wholly settled.
  std::string source_;
  /// How many of that block's rows have settled, and for which width.
  size_t settled_rows_ = 0;
  size_t width_ = 0;
  bool follows_block_ = false;
  bool has_new_text_ = false;
};

}  // namespace galley::cli
