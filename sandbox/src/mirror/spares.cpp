#include "mirror/spares.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// A spare is worked on only under this name, in a draft's storage, where no other process looks.
constexpr const char* in_hand = "spare";
constexpr auto spare_lifetime = std::chrono::days(14);

std::string spare_name(const std::string& top) {
  return fmt::format("{:016x}", std::hash<std::string>()(top));
}

/// Another process may have been quicker.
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

void Spares::take(const std::string& top, Mirror& mirror, const Tree& storage) const {
  if (!std::filesystem::is_directory(folder_)) return;
  storage.remove_all(in_hand);
  if (!try_move(Tree(folder_), spare_name(top), storage, in_hand)) return;
  Mirror spare(join(storage.path(), in_hand), originals_);
  spare.discard_held(top);
  spare.hand_over(top, mirror);
  storage.remove_all(in_hand);
}

void Spares::keep(const std::string& top, Mirror& mirror, const Tree& storage) const {
  const Tree spares = Tree::create(folder_);
  storage.remove_all(in_hand);
  // Another session may have left one meanwhile.
  if (try_move(spares, spare_name(top), storage, in_hand)) storage.remove_all(in_hand);
  Mirror spare(join(storage.path(), in_hand), originals_);
  mirror.hand_over(top, spare);
  spare.compact();
  try_move(storage, in_hand, spares, spare_name(top));
  storage.remove_all(in_hand);
  remove_old();
}

void Spares::remove_old() const {
  const Tree spares(folder_);
  for (const auto& [name, stat] : spares.children("")) {
    if (stat.changed + spare_lifetime < std::chrono::system_clock::now()) spares.remove_all(name);
  }
}

}  // namespace galley::sandbox
