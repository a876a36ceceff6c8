#pragma once

#include <clocale>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

/// Styled text is UTF-8 whose only control sequences are the SGR codes that `styled` has put there.
namespace galley::cli {

using Rows = std::vector<std::string>;

namespace sgr {
inline constexpr std::string_view bold = "1";
inline constexpr std::string_view dim = "2";
inline constexpr std::string_view italic = "3";
inline constexpr std::string_view underlined = "4";
inline constexpr std::string_view struck = "9";
inline constexpr std::string_view yellow = "33";
inline constexpr std::string_view cyan = "36";
}  // namespace sgr

/// Marks the cursor's place in styled text, and takes no room.
inline constexpr char cursor_mark = '\x01';

/// False if NO_COLOR is set, or the terminal is dumb.
bool wants_colour();

/// Makes any text styled text. `codes` are SGR parameters, joined by semicolons.
std::string styled(std::string_view text, std::string_view codes = "");

size_t columns_of(std::string_view text);

enum class Break : std::uint8_t { anywhere, between_words };

/// Breaks styled text into at least one row. Each row starts and ends its own styles, and tabs
/// become spaces. A space at a break stays at the end of its row, beyond `width` if need be.
Rows wrap(std::string_view text, size_t width, Break where = Break::between_words);
/// Cuts styled text to one row, with an ellipsis if it was longer.
std::string fit(std::string_view text, size_t width);

/// Removes the whole lines from the start of styled text and returns them. Both parts keep their
/// styles.
std::string take_whole_lines(std::string& text);

/// Has this thread classify characters as Unicode does, whatever the user's locale is.
class Utf8Locale {
 public:
  Utf8Locale();
  ~Utf8Locale() { ::uselocale(previous_); }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t previous_;
};

}  // namespace galley::cli
