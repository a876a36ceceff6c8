#include "mirror/translation/outside_links.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

bool is_own_link_to(const std::string& link, const std::string& target) {
  struct stat info{};
  std::error_code unreadable;
  return ::lstat(link.c_str(), &info) == 0 && info.st_uid == ::geteuid() &&
         std::filesystem::read_symlink(link, unreadable) == target;
}

void link_neighbours_in(const Mirror& mirror, const std::string& folder) {
  // Commands cannot read these two, and they may hold very many names.
  if (folder == "tmp" || folder == "var/tmp") return;
  const std::vector<std::string> present = mirror.copy().list(folder);
  const Fd target = mirror.copy().open_folder(folder);
  for (const std::string& name : mirror.real_files().tree().list(folder)) {
    // Git would take the links for the files of that repository.
    if (name == ".git" || std::ranges::binary_search(present, name)) continue;
    const std::string real_path = "/" + join(folder, name);
    if (::symlinkat(real_path.c_str(), target.get(), name.c_str()) != 0)
      throw_errno("cannot link to {} in {}", real_path, mirror.copy().path());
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

void link_neighbours(const Mirror& mirror, const std::vector<std::string>& tops) {
  std::set<std::string> folders;
  for (std::string_view path : tops) {
    while (!path.empty()) {
      path = parent_of(path);
      folders.emplace(path);
    }
  }
  for (const std::string& folder : folders) {
    link_neighbours_in(mirror, folder);
  }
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
