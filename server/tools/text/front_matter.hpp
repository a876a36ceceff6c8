#pragma once

#include <string>
#include <string_view>

namespace galley::tools {

/// Returns, as one line, the `description` in a Markdown file's YAML front matter. The key may be
/// in any case. Without one, it returns the first line of the text below.
std::string description_in(std::string_view markdown);

}  // namespace galley::tools
