#include "cli/terminal/problem_view.hpp"

#include "base/text.hpp"
#include "review/problems.hpp"

namespace galley::cli {
namespace {

void show_problem_lines(Terminal& terminal, std::string_view text) {
  for (const std::string_view line : split_lines(text)) {
    const bool is_quote = line.starts_with("!  ");
    terminal.line(without_ending(line), is_quote ? Style::dim : Style::yellow);
  }
}

}  // namespace

void show_problem_summary(Terminal& terminal, const review::Review& review,
                          const changes::Change& change) {
  show_problem_lines(terminal, review::ProblemText(review, change).summary());
}

void show_hunk_problems(Terminal& terminal, const review::Review& review,
                        const changes::Change& change, const changes::Hunk& hunk) {
  show_problem_lines(terminal, review::ProblemText(review, change).below(hunk));
}

}  // namespace galley::cli
