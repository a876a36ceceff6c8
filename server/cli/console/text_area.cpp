#include "cli/console/text_area.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "base/characters.hpp"
#include "base/text.hpp"

namespace galley::cli {
namespace {

constexpr int whole_line = std::numeric_limits<int>::max() / 2;
/// More than this on either side of the cursor cannot be on the screen.
constexpr size_t laid_out_bytes = 16384;

}  // namespace

void TextArea::set(std::string_view before, std::string_view after) {
  const size_t start = before.rfind('\n') + 1;
  const size_t end = std::min(after.find('\n'), after.size());
  line_.set(before.substr(start), after.substr(0, end));
  above_ = before.substr(0, start);
  below_ = after.substr(end);
}

void TextArea::step(int characters) {
  if (characters < 0 && line_.before().empty() && !above_.empty())
    return set(above_.substr(0, above_.size() - 1), "\n" + after());
  if (characters > 0 && line_.after().empty() && !below_.empty())
    return set(before() + "\n", below_.substr(1));
  line_.move(characters);
}

void TextArea::erase_forwards() {
  const std::string rest = after();
  if (!rest.empty()) set(before(), rest.substr(first_character(rest).size()));
}

bool TextArea::change_line(bool is_upwards) {
  if ((is_upwards ? above_ : below_).empty()) return false;
  const int column = static_cast<int>(count_characters(line_.before()));
  line_.move(is_upwards ? -whole_line : whole_line);
  step(is_upwards ? -1 : 1);
  line_.move(-whole_line);
  line_.move(column);
  return true;
}

bool TextArea::press(const Key& key) {
  using enum Key::Kind;
  if (key.kind == up || key.kind == down) return change_line(key.kind == up);
  if (key.kind == paste || key.kind == newline) {
    set(before() + (key.kind == paste ? key.text : "\n"), after());
  } else if (key.kind == left || key.kind == right) {
    step(key.kind == left ? -1 : 1);
  } else if (key.kind == home || key.kind == end) {
    line_.move(key.kind == home ? -whole_line : whole_line);
  } else if (key.kind == erase || key.is_control('D')) {
    erase_forwards();
  } else if (key.kind == backspace && line_.before().empty()) {
    if (!above_.empty()) set(above_.substr(0, above_.size() - 1), after());
  } else if (key.kind == backspace) {
    line_.press("\x7F");
  } else if (key.kind == escape && line_.has_vi_keys()) {
    line_.press("\033");
  } else if (key.kind == other && key.text.front() != '\0') {
    line_.press(key.text);
  }
  return true;
}

Rows TextArea::rows(const std::string& prompt, size_t columns, size_t row_limit) const {
  const std::string shown = prompt + styled(last_bytes(before(), laid_out_bytes)) + cursor_mark +
                            styled(shorten(after(), laid_out_bytes));
  Rows rows = wrap(shown, columns - 3);
  for (size_t index = 1; index < rows.size(); ++index) {
    rows[index].insert(0, "  ");
  }
  if (rows.size() <= row_limit) return rows;
  const auto cursor = std::ranges::find_if(
      rows, [](const std::string& row) { return row.find(cursor_mark) != std::string::npos; });
  const auto count = static_cast<std::ptrdiff_t>(row_limit);
  const auto first =
      std::clamp<std::ptrdiff_t>(cursor - rows.begin() - count / 2, 0, std::ssize(rows) - count);
  Rows window(rows.begin() + first, rows.begin() + first + count);
  const std::string note = "  … " + count_of(split_lines(text()).size(), "line") + " in all";
  window.insert(first > 0 ? window.begin() : window.end(), styled(note, sgr::dim));
  return window;
}

}  // namespace galley::cli
