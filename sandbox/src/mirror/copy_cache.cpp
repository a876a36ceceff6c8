#include <fmt/core.h>

#include <filesystem>

#include "galley/sandbox/paths.hpp"
#include "mirror/mirror.hpp"

namespace galley::sandbox {
namespace {

/// A cached copy is changed only under this name, in storage that no other process uses.
constexpr const char* work_name = "spare";
constexpr auto entry_lifetime = std::chrono::days(14);

/// A copy lacks only the files that hold the paths which it was translated for, so it serves no
/// mirror that translates others.
std::string entry_name(const std::string& top, const Mirror& mirror) {
  std::string key = top;
  const auto relocation = mirror.translator().relocation();
  for (const std::string& folder : relocation->folders()) {
    key += '\0' + folder;
  }
  for (const std::string& folder : relocation->home().folders) {
    key += '\0' + folder;
  }
  return fmt::format("{:016x}", std::hash<std::string>()(key));
}

/// Returns false if the move fails, as it does when another process has been quicker.
bool try_move(const Tree& from, const std::string& name, const Tree& to,
              const std::string& new_name) {
  try {
    from.move(name, to, new_name);
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

void take_from_cache(const std::string& folder, const std::string& top, Mirror& mirror,
                     const Tree& storage) {
  if (!std::filesystem::is_directory(folder)) return;
  storage.remove_all(work_name);
  if (!try_move(Tree(folder), entry_name(top, mirror), storage, work_name)) return;
  Mirror cached(join(storage.path(), work_name), mirror.real_files());
  cached.discard_modified(top);
  cached.move_unmodified(top, mirror);
  storage.remove_all(work_name);
}

void keep_in_cache(const std::string& folder, const std::string& top, Mirror& mirror,
                   const Tree& storage) {
  const Tree cache = Tree::create(folder);
  storage.remove_all(work_name);
  // Another session may have left one meanwhile.
  if (try_move(cache, entry_name(top, mirror), storage, work_name)) storage.remove_all(work_name);
  Mirror cached(join(storage.path(), work_name), mirror.real_files());
  mirror.discard_files_with_paths(top);
  mirror.move_unmodified(top, cached);
  cached.compact();
  try_move(storage, work_name, cache, entry_name(top, mirror));
  storage.remove_all(work_name);
  for (const auto& [name, stat] : cache.children("")) {
    if (stat.changed + entry_lifetime < std::chrono::system_clock::now()) cache.remove_all(name);
  }
}

}  // namespace galley::sandbox
