#include "base/file_names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley {

std::vector<std::string> spellings_of(std::string_view wanted, std::vector<std::string> names) {
  const std::string plain = lower_case(wanted);
  const std::string doubled = plain + plain.substr(std::min(plain.rfind('.'), plain.size()));
  const std::string as_text = plain + ".txt";
  std::erase_if(names, [&](const std::string& name) {
    const std::string lowered = lower_case(trim(name));
    return lowered != plain && lowered != doubled && lowered != as_text;
  });
  std::ranges::stable_partition(names, [&](const std::string& name) { return name == wanted; });
  return names;
}

std::vector<std::string> names_in(const std::string& folder) {
  return sandbox::ReadOnlyTree("/").list(sandbox::resolve_links(folder).substr(1));
}

}  // namespace galley
