#pragma once

#include <vector>

#include "lsp/types.hpp"
#include "review/review.hpp"

namespace galley::review {

/// Returns the new errors that a language server has found in this very version of a change's
/// proposed text, whichever process ran the server.
lsp::FileProblems problems_of(const Review& review, const changes::Change& change);

}  // namespace galley::review
