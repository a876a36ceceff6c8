#include "changes/diff/version.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

struct KindName {
  Kind kind;
  std::string_view name;
};

constexpr std::array<KindName, 6> kind_names = {{{Kind::absent, "absent"},
                                                 {Kind::file, "file"},
                                                 {Kind::symlink, "symlink"},
                                                 {Kind::folder, "folder"},
                                                 {Kind::special, "special"},
                                                 {Kind::unreadable, "unreadable"}}};

}  // namespace

std::string to_string(const Version& version) {
  const std::string_view kind = std::ranges::find(kind_names, version.kind, &KindName::kind)->name;
  return fmt::format("{} {:o} {} {}", kind, version.mode, version.size, version.blob);
}

Version parse_version(const std::string& text) {
  Version version;
  std::string kind;
  std::istringstream fields(text);
  fields >> kind >> std::oct >> version.mode >> std::dec >> version.size;
  const auto* const name = std::ranges::find(kind_names, kind, &KindName::name);
  if (!fields || name == kind_names.end())
    throw Error("the store holds a damaged record: {}", text);
  version.kind = name->kind;
  fields >> version.blob;
  return version;
}

Role parse_role(std::int64_t stored) {
  for (const Role role : {Role::ordinary, Role::output, Role::git, Role::protected_path}) {
    if (static_cast<std::int64_t>(role) == stored) return role;
  }
  throw Error("the store holds a damaged record: role {}", stored);
}

Place parent_of(const Place& place) {
  return {place.layer, std::string(sandbox::parent_of(place.path))};
}

Time now() {
  return std::chrono::system_clock::now();
}

}  // namespace galley::changes
