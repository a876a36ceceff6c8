#include "review/problems.hpp"

#include <fmt/core.h>

#include <ranges>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "lsp/problem_file.hpp"
#include "lsp/source_text.hpp"

namespace galley::review {
namespace {

constexpr size_t shown_problems_limit = 10;
constexpr size_t quoted_problem_line_limit = 100;

bool lies_in(const lsp::Problem& problem, const changes::Hunk& hunk) {
  const size_t line = problem.range.start.line;
  return line >= hunk.new_offset && line < hunk.new_offset + hunk.new_count;
}

}  // namespace

lsp::FileProblems problems_of(const Review& review, const changes::Change& change) {
  const auto file = change.as_one_file();
  // A conflict is shown with markers, which move its lines.
  if (!file || !file->after.is_file() || change.conflict) return {};
  const std::string draft_folder(sandbox::parent_of(review.blobs().folder().path()));
  lsp::Problems all = lsp::load_problems(draft_folder);
  const auto found = all.find(review.paths().absolute(change.files.back().place));
  if (found == all.end() || found->second.blob != file->after.blob) return {};
  return std::move(found->second);
}

ProblemText::ProblemText(const Review& review, const changes::Change& change)
    : found_(problems_of(review, change)) {
  if (found_.problems.empty()) return;
  before_ = review.blobs().read_text(change.files.front().before);
  after_ = review.blobs().read_text(change.files.back().after);
}

std::string ProblemText::summary() const {
  if (found_.problems.empty()) return "";
  std::vector<lsp::Problem> outside = found_.problems;
  for (const changes::Hunk& hunk : changes::diff_lines(before_, after_)) {
    std::erase_if(outside, [&](const lsp::Problem& each) { return lies_in(each, hunk); });
  }
  return fmt::format("{} finds {}.\n{}", found_.server,
                     count_of(found_.problems.size(), "new error"), list(outside));
}

std::string ProblemText::below(const changes::Hunk& hunk) const {
  std::vector<lsp::Problem> inside = found_.problems;
  std::erase_if(inside, [&](const lsp::Problem& each) { return !lies_in(each, hunk); });
  return list(inside);
}

/// A diff has no line numbers, so each error quotes its line.
std::string ProblemText::list(const std::vector<lsp::Problem>& problems) const {
  std::string text;
  for (const lsp::Problem& problem : problems | std::views::take(shown_problems_limit)) {
    const size_t line = problem.range.start.line;
    const std::string quoted = to_utf8(trim(lsp::line_at(without_bom(after_), line)));
    text += fmt::format("! line {}: {}\n!   {}\n", line + 1, problem.one_line(),
                        visible_line(shorten(quoted, quoted_problem_line_limit)));
  }
  if (problems.size() > shown_problems_limit)
    text += fmt::format("! and {} more\n", problems.size() - shown_problems_limit);
  return text;
}

}  // namespace galley::review
