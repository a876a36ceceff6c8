#pragma once

#include "cli/console/markdown/syntax_tree.hpp"

namespace galley::cli {

/// Turns the emphasis in `__init__.py` and `a*b*c` back into the characters that were written.
void restore_literal_marks(cmark_node* document, std::string_view source);

}  // namespace galley::cli
