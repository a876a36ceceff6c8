#pragma once

#include "cli/console/keys.hpp"
#include "cli/console/line_editor.hpp"
#include "cli/console/styled_text.hpp"

namespace galley::cli {

/// Text of several lines. The line editor has the one that the cursor is in.
class TextArea {
 public:
  /// The text before the cursor, and that after it.
  std::string before() const { return above_ + line_.before(); }
  std::string after() const { return line_.after() + below_; }
  std::string text() const { return before() + after(); }
  void set(std::string_view before, std::string_view after = "");
  bool has_vi_keys() const { return line_.has_vi_keys(); }

  /// Returns false for Up in the first line, and for Down in the last.
  bool press(const Key& key);
  /// At most `row_limit` rows around the cursor, with the `cursor_mark`. The text follows `prompt`,
  /// which is styled, and rows after the first are indented.
  Rows rows(const std::string& prompt, size_t columns, size_t row_limit) const;

 private:
  void step(int characters);
  void erase_forwards();
  bool change_line(bool is_upwards);

  /// The lines above, each with its newline, and those below, each after its newline.
  std::string above_;
  std::string below_;
  LineEditor line_;
};

}  // namespace galley::cli
