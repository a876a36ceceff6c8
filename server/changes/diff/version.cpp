#include "changes/diff/version.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

constexpr std::array<std::string_view, 6> kind_names = {"absent", "file",    "symlink",
                                                        "folder", "special", "unreadable"};

}  // namespace

std::string to_string(const Version& version) {
  return fmt::format("{} {:o} {} {}", kind_names.at(static_cast<size_t>(version.kind)),
                     version.mode, version.size, version.blob);
}

Version parse_version(const std::string& text) {
  Version version;
  std::string kind;
  std::istringstream fields(text);
  fields >> kind >> std::oct >> version.mode >> std::dec >> version.size;
  const auto* const name = std::ranges::find(kind_names, kind);
  if (!fields || name == kind_names.end())
    throw Error("the store holds a damaged record: {}", text);
  version.kind = static_cast<Kind>(name - kind_names.begin());
  fields >> version.blob;
  return version;
}

Place parent_of(const Place& place) {
  return {place.layer, std::string(sandbox::parent_of(place.path))};
}

Time now() {
  return std::chrono::system_clock::now();
}

}  // namespace galley::changes
