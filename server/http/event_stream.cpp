#include "http/event_stream.hpp"

#include <charconv>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::http {
namespace {

constexpr size_t event_limit = size_t{32} << 20;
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

std::string SurrogateJoiner::repair(std::string_view event) {
  const std::string earlier = held_;
  std::string repaired;
  const auto copy = [&](size_t size) {
    const std::string_view piece = event.substr(0, size);
    repaired += piece;
    event.remove_prefix(piece.size());
  };
  for (copy(event.find('\\')); !event.empty(); copy(event.find('\\'))) {
    const Half half = half_at(event);
    if (half == Half::neither) {
      copy(2);
    } else if (half == Half::first && half_at(event.substr(escape_size)) == Half::second) {
      copy(2 * escape_size);
    } else if (half == Half::second && !earlier.empty() && repaired.ends_with('"')) {
      repaired += earlier;
      copy(escape_size);
    } else {
      const bool is_cut = half == Half::first && event.substr(escape_size).starts_with('"');
      if (is_cut) held_ = event.substr(0, escape_size);
      if (!is_cut) repaired += "\\ufffd";
      event.remove_prefix(escape_size);
    }
  }
  return repaired;
}

void EventStream::feed(std::string_view bytes) {
  for (const std::string_view piece : split_lines(bytes)) {
    line_ += piece;
    if (line_.size() + data_.size() > event_limit) throw Error("one event is larger than 32 MiB");
    if (line_.ends_with('\n')) take_line(without_ending(without_bom(std::exchange(line_, ""))));
  }
}

void EventStream::finish() {
  if (line_ == "data: [DONE]" || (framing_ == Framing::lines && line_.ends_with('}')))
    take_line(line_);
  take_line("");
}

void EventStream::take_line(std::string_view line) {
  if (framing_ == Framing::lines) {
    if (!line.empty()) on_event_(surrogates_.repair(line));
    return;
  }
  constexpr std::string_view field = "data:";
  if (line.empty() && !data_.empty()) on_event_(surrogates_.repair(std::exchange(data_, "")));
  if (!line.starts_with(field)) return;
  if (!data_.empty()) data_ += '\n';
  data_ += trim(line.substr(field.size()));
}

}  // namespace galley::http
