#pragma once

#include <string>

#include "lsp/types.hpp"

/// The latest problems are kept in the draft's folder, so that any process's review can show them.
namespace galley::lsp {

/// A failure is only logged, since the next check finds the same problems.
void save_problems(const std::string& draft_folder, const Problems& problems);
Problems load_problems(const std::string& draft_folder);

}  // namespace galley::lsp
