#include "http/surrogates.hpp"

#include <charconv>
#include <cstdint>

namespace galley::http {
namespace {

constexpr size_t escape_size = 6;

enum class Half : std::uint8_t { neither, first, second };

Half half_at(std::string_view text) {
  if (text.size() < escape_size || !text.starts_with("\\u")) return Half::neither;
  unsigned unit = 0;
  std::from_chars(&text[2], &text[2] + 4, unit, 16);
  if (unit < 0xD800 || unit > 0xDFFF) return Half::neither;
  return unit < 0xDC00 ? Half::first : Half::second;
}

}  // namespace

std::string SurrogateJoiner::mend(std::string_view event) {
  const std::string earlier = held_;
  std::string mended;
  const auto copy = [&](size_t size) {
    const std::string_view piece = event.substr(0, size);
    mended += piece;
    event.remove_prefix(piece.size());
  };
  for (copy(event.find('\\')); !event.empty(); copy(event.find('\\'))) {
    const Half half = half_at(event);
    if (half == Half::neither) {
      copy(2);
    } else if (half == Half::first && half_at(event.substr(escape_size)) == Half::second) {
      copy(2 * escape_size);
    } else if (half == Half::second && !earlier.empty() && mended.ends_with('"')) {
      mended += earlier;
      copy(escape_size);
    } else {
      const bool is_cut = half == Half::first && event.substr(escape_size).starts_with('"');
      if (is_cut) held_ = event.substr(0, escape_size);
      if (!is_cut) mended += "\\ufffd";
      event.remove_prefix(escape_size);
    }
  }
  return mended;
}

}  // namespace galley::http
