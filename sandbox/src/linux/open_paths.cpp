#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "confinement/launch.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

void add(std::string_view path, std::set<std::string>& paths) {
  constexpr std::string_view deleted = " (deleted)";
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  if (path.starts_with('/')) paths.emplace(path);
}

/// A process can end at any moment, so no failure here is an error.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator at(folder, gone); !gone && at != fs::directory_iterator();
       at.increment(gone)) {
    entries.push_back(at->path());
  }
  return entries;
}

}  // namespace

std::set<std::string> paths_open_below(int pid) {
  std::set<std::string> paths;
  const fs::path process = fmt::format("/proc/{}", pid);
  std::vector<fs::path> links = entries_of(process / "fd");
  links.push_back(process / "cwd");
  for (const fs::path& link : links) {
    std::error_code gone;
    const std::string target = fs::read_symlink(link, gone).native();
    add(target, paths);
    // TEMP
    if (link.filename() != "cwd" &&
        (fs::symlink_status(link, gone).permissions() & fs::perms::owner_write) != fs::perms::none)
      add(target + '\0', paths);
    if (target != "anon_inode:inotify") continue;
    std::ifstream info(process / "fdinfo" / link.filename());
    for (std::string word; info >> word;) {
      if (word.starts_with("ino:") && word.size() > 4) paths.insert("#" + word.substr(4));
    }
  }
  std::ifstream maps(process / "maps");
  for (std::string line; std::getline(maps, line);) {
    add(std::string_view(line).substr(std::min(line.find('/'), line.size())), paths);
  }
  for (const fs::path& thread : entries_of(process / "task")) {
    std::ifstream children(thread / "children");
    for (int child = 0; children >> child;) {
      paths.merge(paths_open_below(child));
    }
  }
  return paths;
}

}  // namespace galley::sandbox
