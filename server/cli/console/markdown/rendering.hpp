#pragma once

#include "cli/console/styled_text.hpp"

namespace galley::cli {

/// Renders GitHub's Markdown as styled rows. Code is neither wrapped nor decorated, so that it can
/// be copied.
Rows render_markdown(std::string_view source, size_t width);

}  // namespace galley::cli
