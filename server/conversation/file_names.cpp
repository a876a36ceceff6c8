#include "conversation/file_names.hpp"

#include "base/text.hpp"

namespace galley::conversation {
namespace {

bool is_attachment_address(std::string_view address) {
  const bool is_the_editors = address.starts_with("galley:") || address.starts_with("galley-");
  return (address.starts_with("file://") || is_the_editors) &&
         address.find(':') != std::string_view::npos;
}

std::string name_in_address(std::string_view address) {
  address.remove_prefix(address.find(':') + 1);
  if (address.ends_with('/')) address.remove_suffix(1);
  return url_decoded(address.substr(address.rfind('/') + 1));
}

}  // namespace

std::string with_file_names(std::string_view typed) {
  std::string shown;
  for (size_t open = typed.find('<'); open != std::string_view::npos; open = typed.find('<')) {
    const size_t close = typed.find_first_of("<>\n", open + 1);
    const std::string_view address = typed.substr(open + 1, close - open - 1);
    if (close == std::string_view::npos || typed[close] != '>' || !is_attachment_address(address)) {
      shown += typed.substr(0, open + 1);
      typed.remove_prefix(open + 1);
      continue;
    }
    shown += typed.substr(0, open);
    shown.erase(shown.find_last_not_of(' ') + 1);
    if (const std::string name = name_in_address(address); shown.find(name) == std::string::npos)
      shown += " " + name;
    typed.remove_prefix(close + 1);
    if (typed.starts_with("  ")) typed.remove_prefix(1);
  }
  shown += typed;
  return std::string(trim(shown));
}

}  // namespace galley::conversation
