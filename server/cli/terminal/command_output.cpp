#include "cli/terminal/command_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.hpp"

namespace galley::cli {
namespace {

constexpr size_t last_line_limit = 10;

std::string without_colour_codes(std::string_view line) {
  std::string plain;
  for (size_t at = line.find("\x1B["); at != std::string_view::npos; at = line.find("\x1B[")) {
    const size_t end = line.find_first_not_of("0123456789;?", at + 2);
    plain += line.substr(0, at);
    line.remove_prefix(end == std::string_view::npos ? line.size() : end + 1);
  }
  return plain.append(line);
}

}  // namespace

CommandOutput CommandOutput::with_clean_lines(size_t first_lines) {
  CommandOutput output;
  output.first_lines_ = first_lines;
  output.cleans_lines_ = true;
  return output;
}

void CommandOutput::append(std::string_view bytes) {
  has_new_text_ = true;
  for (const std::string_view piece : split_lines(bytes)) {
    line_ += piece;
    const size_t last = line_.find_last_not_of("\r\n");
    if (cleans_lines_ && last != std::string::npos) line_.erase(0, line_.rfind('\r', last) + 1);
    // Colour codes take up some of the line, so more is kept than is shown.
    line_.resize(std::min(line_.size(), 4 * line_limit));
    if (piece.ends_with('\n')) end_line();
  }
}

std::string CommandOutput::shown_line() const {
  if (!cleans_lines_) return shorten(without_ending(line_), line_limit);
  const std::string_view line(line_.data(), line_.find_last_not_of("\r\n") + 1);
  return shorten(without_colour_codes(line), line_limit);
}

void CommandOutput::end_line() {
  if (++count_ <= first_lines_) {
    due_.push_back(shown_line());
  } else {
    last_lines_.push_back(shown_line());
    if (last_lines_.size() > last_line_limit) last_lines_.pop_front();
  }
  line_.clear();
}

std::vector<std::string> CommandOutput::ending() const {
  std::vector<std::string> lines;
  if (count_ > first_lines_ + last_line_limit) {
    lines.push_back(
        fmt::format("… {} left out", count_of(count_ - first_lines_ - last_line_limit, "line")));
  }
  lines.insert(lines.end(), last_lines_.begin(), last_lines_.end());
  return lines;
}

void CommandOutput::finish() {
  has_new_text_ = true;
  if (!line_.empty()) end_line();
  std::ranges::move(ending(), std::back_inserter(due_));
  last_lines_.clear();
  count_ = 0;
}

std::optional<CommandOutput::NewLines> CommandOutput::take_new_lines() {
  if (!std::exchange(has_new_text_, false)) return std::nullopt;
  NewLines lines{std::exchange(due_, {}), ending()};
  if (!line_.empty()) lines.latest.push_back(shown_line());
  return lines;
}

}  // namespace galley::cli
