#pragma once

#include <string>
#include <vector>

#include "changes/diff/hunks.hpp"
#include "lsp/types.hpp"
#include "review/review.hpp"

namespace galley::review {

/// Returns the new errors that a language server has found in this very version of a change's
/// proposed text, whichever process ran the server.
lsp::FileProblems problems_of(const Review& review, const changes::Change& change);

/// The errors of one change, as a person reads them beside its diff. Each text is whole lines, and
/// is empty if there is no error to show.
class ProblemText {
 public:
  ProblemText(const Review& review, const changes::Change& change);

  /// Says how many there are, and lists those that lie in no hunk.
  std::string summary() const;
  std::string below(const changes::Hunk& hunk) const;

 private:
  std::string list(const std::vector<lsp::Problem>& problems) const;

  lsp::FileProblems found_;
  std::string before_;
  std::string after_;
};

}  // namespace galley::review
