#include "unlocked.hpp"

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {

UnlockedWay::UnlockedWay(const Tree& tree, std::string_view path) : tree_(tree) {
  const Stat parent = tree.stat(parent_of(path));
  if (parent.kind == Kind::folder && (parent.mode & S_IRWXU) == S_IRWXU) return;
  std::string folder;
  add(folder);
  for (const std::string_view name : components(parent_of(path))) {
    folder = join(folder, name);
    add(folder);
  }
}

}  // namespace galley::sandbox
