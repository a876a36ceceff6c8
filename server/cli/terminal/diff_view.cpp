#include "cli/terminal/diff_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "review/change_text.hpp"

namespace galley::cli {
namespace {

Style style_of(char origin) {
  if (origin == ' ') return Style::plain;
  return origin == '+' ? Style::green : Style::red;
}

/// A carriage return is only worth seeing where lines differ in having one.
bool mixes_endings(const changes::Hunk& hunk) {
  const auto has = [&](bool crlf) {
    return std::ranges::any_of(hunk.lines, [&](const changes::HunkLine& line) {
      return line.text.ends_with('\n') && line.text.ends_with("\r\n") == crlf;
    });
  };
  return has(true) && has(false);
}

}  // namespace

void show_heading(Terminal& terminal, const review::Review& review, const changes::Change& change,
                  std::string_view counter) {
  terminal.paragraph();
  terminal.write(visible_line(review::title_of(change, review.paths())), Style::bold);
  if (!counter.empty()) terminal.write(fmt::format("  {}", counter), Style::dim);
  terminal.end_line();
  if (const std::string companions = review::companions_of(change, review.paths());
      !companions.empty())
    terminal.line(visible_line(companions + ": one answer decides both"), Style::yellow);
  if (change.is_protected) terminal.line(review::protected_warning, Style::yellow);
  if (change.autorun != changes::Autorun::none)
    terminal.line(review::autorun_warning(change), Style::yellow);
  if (change.conflict)
    terminal.line(fmt::format("Conflict: {}.", change.conflict->reason), Style::yellow);
}

void show_hunk(Terminal& terminal, const changes::Hunk& hunk) {
  terminal.line(hunk.header, Style::dim);
  const bool shows_endings = mixes_endings(hunk);
  for (const auto& [origin, text] : hunk.lines) {
    const char* ending = shows_endings && text.ends_with("\r\n") ? "\r" : "";
    terminal.line(fmt::format("{}{}{}", origin, without_ending(text), ending), style_of(origin));
    if (!text.ends_with('\n')) terminal.line("\\ No newline at end of file", Style::dim);
  }
}

void show_diff(Terminal& terminal, std::string_view before, std::string_view after) {
  for (const changes::Hunk& hunk : changes::diff_lines(before, after)) {
    show_hunk(terminal, hunk);
  }
}

void show_body(Terminal& terminal, const review::Review& review, const changes::Change& change) {
  const changes::Blobs& blobs = review.blobs();
  if (const auto marked = review::marked_conflict(change, blobs); marked && change.conflict) {
    show_diff(terminal, blobs.read_text(change.conflict->current), *marked);
    return;
  }
  if (change.kind == changes::ChangeKind::rename) {
    terminal.line(review::rename_detail(change, blobs), Style::dim);
    return;
  }
  for (const changes::FileChange& file : change.files) {
    if (file.place != change.place)
      terminal.line(visible_line(review.paths().display(file.place)), Style::bold);
    terminal.line(visible_line(review::detail_of(file, blobs)), Style::dim);
    if (review::has_text_diff(file, blobs))
      show_diff(terminal, blobs.read_text(file.before), blobs.read_text(file.after));
  }
}

}  // namespace galley::cli
