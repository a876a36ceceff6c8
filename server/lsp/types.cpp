#include "lsp/types.hpp"

#include "base/text.hpp"

namespace galley::lsp {

std::string Problem::one_line() const {
  std::string joined;
  for (const std::string_view line : split_lines(message)) {
    if (!trim(line).empty()) joined.append(joined.empty() ? "" : " ").append(trim(line));
  }
  return visible_line(joined);
}

}  // namespace galley::lsp
