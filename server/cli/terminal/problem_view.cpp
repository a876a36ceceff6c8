#include "cli/terminal/problem_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "lsp/source_text.hpp"
#include "review/problems.hpp"

namespace galley::cli {
namespace {

constexpr size_t shown_problems_limit = 10;
constexpr size_t quoted_line_limit = 100;

bool lies_in(const lsp::Problem& problem, const changes::Hunk& hunk) {
  const size_t line = problem.range.start.line;
  return line >= hunk.new_offset && line < hunk.new_offset + hunk.new_count;
}

/// A diff has no line numbers, so each error quotes its line.
void show_problems(Terminal& terminal, const std::vector<lsp::Problem>& problems,
                   std::string_view text) {
  for (size_t index = 0; index < std::min(problems.size(), shown_problems_limit); ++index) {
    const size_t line = problems[index].range.start.line;
    terminal.line(fmt::format("! line {}: {}", line + 1, problems[index].one_line()),
                  Style::yellow);
    const std::string quoted = to_utf8(trim(lsp::line_at(without_bom(text), line)));
    terminal.line("!   " + visible_line(shorten(quoted, quoted_line_limit)), Style::dim);
  }
  if (problems.size() > shown_problems_limit)
    terminal.line(fmt::format("! and {} more", problems.size() - shown_problems_limit),
                  Style::yellow);
}

}  // namespace

void show_problem_summary(Terminal& terminal, const review::Review& review,
                          const changes::Change& change) {
  lsp::FileProblems found = review::problems_of(review, change);
  if (found.problems.empty()) return;
  terminal.line(
      fmt::format("{} finds {}.", found.server, count_of(found.problems.size(), "new error")),
      Style::yellow);
  const std::string before = review.blobs().read_text(change.files.front().before);
  const std::string after = review.blobs().read_text(change.files.back().after);
  for (const changes::Hunk& hunk : changes::diff_lines(before, after)) {
    std::erase_if(found.problems, [&](const lsp::Problem& each) { return lies_in(each, hunk); });
  }
  show_problems(terminal, found.problems, after);
}

void show_hunk_problems(Terminal& terminal, const review::Review& review,
                        const changes::Change& change, const changes::Hunk& hunk) {
  lsp::FileProblems found = review::problems_of(review, change);
  std::erase_if(found.problems, [&](const lsp::Problem& each) { return !lies_in(each, hunk); });
  if (found.problems.empty()) return;
  show_problems(terminal, found.problems, review.blobs().read_text(change.files.back().after));
}

}  // namespace galley::cli
