#include "lsp/types.hpp"

#include "base/text.hpp"

namespace galley::lsp {

std::string Problem::one_line() const {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  std::string joined;
  for (std::string_view line : split_lines(message)) {
    // Pyright indents with these.
    while (line.starts_with(no_break_space))
      line.remove_prefix(no_break_space.size());
    if (!trim(line).empty()) joined.append(joined.empty() ? "" : " ").append(trim(line));
  }
  return visible_line(joined);
}

}  // namespace galley::lsp
