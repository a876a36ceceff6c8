#include "review/problems.hpp"

#include <string>
#include <utility>

#include "galley/sandbox/paths.hpp"
#include "lsp/problem_file.hpp"

namespace galley::review {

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

}  // namespace galley::review
