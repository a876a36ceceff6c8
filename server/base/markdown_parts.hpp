#pragma once

#include <string_view>
#include <vector>

namespace galley {

/// The lines of a Markdown file, with their endings, and without the `---` around its front matter.
struct MarkdownParts {
  std::vector<std::string_view> front_matter;
  std::vector<std::string_view> body;
};

MarkdownParts split_front_matter(std::string_view markdown);

}  // namespace galley
