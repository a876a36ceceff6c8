#include "cli/terminal/diff_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "changes/diff/word_diff.hpp"
#include "cli/terminal/problem_view.hpp"
#include "review/change_text.hpp"
#include "review/diff_listing.hpp"
#include "review/git_text.hpp"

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

Style style_of_changed_words(char origin) {
  return origin == '+' ? Style::on_green : Style::on_red;
}

/// Returns each line's text, with the words marked in which it differs from its other version.
std::vector<std::vector<changes::WordRun>> word_runs_of(const changes::Hunk& hunk) {
  std::vector<std::string_view> texts;
  std::vector<std::vector<changes::WordRun>> runs;
  for (const changes::HunkLine& line : hunk.lines) {
    texts.push_back(without_ending(line.text));
    runs.push_back({{texts.back()}});
  }
  const auto end_of = [&](size_t index, char origin) {
    while (index < texts.size() && hunk.lines[index].origin == origin)
      ++index;
    return index;
  };
  for (size_t removed = end_of(0, ' '); removed < texts.size();) {
    const size_t added = end_of(removed, '-');
    const size_t end = end_of(added, '+');
    for (const auto pair : changes::pair_lines(std::span(texts).subspan(removed, added - removed),
                                               std::span(texts).subspan(added, end - added))) {
      auto words = changes::diff_words(texts[removed + pair.removed], texts[added + pair.added]);
      runs[removed + pair.removed] = std::move(words.removed);
      runs[added + pair.added] = std::move(words.added);
    }
    removed = end_of(end, ' ');
  }
  return runs;
}

void show_git_summary(Terminal& terminal, const changes::GitSummary& summary) {
  terminal.line(review::git_description(summary));
  if (summary.unreviewed_patch.empty()) return;
  terminal.paragraph();
  terminal.line(review::unreviewed_patch_heading, Style::yellow);
  for (const std::string_view line : split_lines(summary.unreviewed_patch)) {
    const bool is_changed = line.starts_with('+') || line.starts_with('-');
    terminal.write(without_ending(line), is_changed ? style_of(line.front()) : Style::plain);
    terminal.end_line();
  }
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
  if (const std::string warning = review::output_warning(change, review.paths()); !warning.empty())
    terminal.line(visible_line(fmt::format("If accepted, this {}.", warning)), Style::yellow);
  if (change.is_protected) terminal.line(review::protected_warning, Style::yellow);
  if (change.autorun != changes::Autorun::none)
    terminal.line(review::autorun_warning(change), Style::yellow);
  if (change.conflict)
    terminal.line(fmt::format("Conflict: {}.", change.conflict->reason), Style::yellow);
  show_problem_summary(terminal, review, change);
}

void show_hunk(Terminal& terminal, const changes::Hunk& hunk) {
  terminal.line(hunk.header, Style::dim);
  const bool shows_endings = mixes_endings(hunk);
  const auto runs = word_runs_of(hunk);
  for (size_t index = 0; index < runs.size(); ++index) {
    const auto& [origin, text] = hunk.lines[index];
    std::string unmarked(1, origin);
    for (const auto& [words, is_changed] : runs[index]) {
      if (is_changed) {
        terminal.write(std::exchange(unmarked, ""), style_of(origin));
        terminal.write(words, style_of_changed_words(origin));
      } else {
        unmarked += words;
      }
    }
    if (shows_endings && text.ends_with("\r\n")) unmarked += '\r';
    terminal.write(unmarked, style_of(origin));
    terminal.end_line();
    if (!text.ends_with('\n')) terminal.line("\\ No newline at end of file", Style::dim);
  }
}

void show_diff(Terminal& terminal, std::string_view before, std::string_view after) {
  for (const changes::Hunk& hunk : changes::diff_lines(before, after)) {
    show_hunk(terminal, hunk);
  }
}

void show_body(Terminal& terminal, const review::Review& review, const changes::Change& change) {
  if (change.kind == changes::ChangeKind::git) return show_git_summary(terminal, change.git);
  for (const auto& [file, remark, hunks] : review::sections_of(review, change)) {
    terminal.line(file, Style::bold);
    terminal.line(remark, Style::dim);
    for (const changes::Hunk& hunk : hunks) {
      show_hunk(terminal, hunk);
      show_hunk_problems(terminal, review, change, hunk);
    }
  }
}

void show_changes(Terminal& terminal, const review::Review& review,
                  const std::vector<changes::Change>& listed) {
  for (const changes::Change& change : listed) {
    show_heading(terminal, review, change);
    show_body(terminal, review, change);
  }
}

void show_stat(Terminal& terminal, const review::Review& review,
               const std::vector<changes::Change>& listed) {
  const review::DiffStat stat = review::stat_of(review, listed);
  for (const auto& [text, bars] : stat.rows) {
    terminal.write(bars.added + bars.removed > 0 ? text + "  " : text);
    terminal.write(std::string(bars.added, '+'), Style::green);
    terminal.write(std::string(bars.removed, '-'), Style::red);
    terminal.end_line();
  }
  terminal.line(stat.total, Style::dim);
}

}  // namespace galley::cli
