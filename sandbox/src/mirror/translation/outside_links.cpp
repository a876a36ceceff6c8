#include "mirror/translation/outside_links.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

void link_neighbour(const Tree& copy, const std::string& path) {
  std::string reached;
  for (const std::string_view name : components(path)) {
    const std::string folder = std::exchange(reached, join(reached, name));
    const Kind kind = copy.stat(reached).kind;
    if (kind == Kind::folder) continue;
    // Git would take the links for the files of that repository.
    if (kind != Kind::absent || name == ".git") return;
    if ("/" + reached != path) {
      copy.make_folders(reached);
    } else if (::symlinkat(path.c_str(), copy.open_folder(folder).get(),
                           std::string(name).c_str()) != 0 &&
               errno != EEXIST) {
      throw_errno("cannot link to {} in {}", path, copy.path());
    }
  }
}

void remove_neighbours_below(const Mirror& mirror, const std::string& folder) {
  if (mirror.is_followed(folder)) return;
  for (const auto& [name, stat] : mirror.copy().children(folder)) {
    const std::string path = join(folder, name);
    if (stat.kind == Kind::folder) remove_neighbours_below(mirror, path);
    if (stat.kind == Kind::symlink && mirror.copy().read_link(path) == "/" + path)
      mirror.copy().remove(path);
  }
}

}  // namespace

void link_neighbours(const Mirror& mirror, const std::vector<std::string>& tops,
                     const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const std::string_view inner = relative_to(path, "/");
    if (is_within_any(inner, tops)) continue;
    const auto is_held = [&](const std::string& top) { return is_within(top, inner); };
    if (std::ranges::none_of(tops, is_held)) {
      link_neighbour(mirror.copy(), path);
      continue;
    }
    std::vector<std::string> entries = mirror.real_files().tree().list(inner);
    std::ranges::for_each(entries, [&](std::string& name) { name = join(path, name); });
    link_neighbours(mirror, tops, entries);
  }
}

bool is_own_link_to(const std::string& link, const std::string& target) {
  struct stat info{};
  std::error_code unreadable;
  return ::lstat(link.c_str(), &info) == 0 && info.st_uid == ::geteuid() &&
         std::filesystem::read_symlink(link, unreadable) == target;
}

void link_plain_prefix(const Relocation& relocation) {
  const std::string& link = relocation.plain_prefix();
  if (link == relocation.prefix() || is_own_link_to(link, relocation.prefix())) return;
  if (::symlink(relocation.prefix().c_str(), link.c_str()) == 0) return;
  throw Error(
      "Commands cannot use {} because of a character in its path, and the link {} cannot be made: "
      "{}. Point XDG_STATE_HOME at a path of letters and digits.",
      relocation.prefix(), link, std::generic_category().message(errno));
}

void remove_outside_links(const Mirror& mirror) {
  remove_neighbours_below(mirror, "");
  const auto relocation = mirror.translator().relocation();
  if (is_own_link_to(relocation->plain_prefix(), relocation->prefix()))
    ::unlink(relocation->plain_prefix().c_str());
}

}  // namespace galley::sandbox
