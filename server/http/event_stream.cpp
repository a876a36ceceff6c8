#include "http/event_stream.hpp"

#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::http {
namespace {

constexpr size_t event_limit = size_t{32} << 20;

}  // namespace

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
    if (!line.empty()) on_event_(surrogates_.mend(line));
    return;
  }
  constexpr std::string_view field = "data:";
  if (line.empty() && !data_.empty()) on_event_(surrogates_.mend(std::exchange(data_, "")));
  if (!line.starts_with(field)) return;
  if (!data_.empty()) data_ += '\n';
  data_ += trim(line.substr(field.size()));
}

}  // namespace galley::http
