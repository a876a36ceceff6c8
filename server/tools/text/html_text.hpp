#pragma once

#include <string>

namespace galley::tools {

struct PageText {
  std::string text;
  /// False if the page was too long or too deeply nested.
  bool is_whole = true;
};

/// A page in UTF-8 as plain text with Markdown's headings, lists, code and links, and without its
/// scripts, styles and navigation. Stops soon after `limit` bytes.
PageText html_to_text(const std::string& html, const std::string& url, size_t limit);

}  // namespace galley::tools
