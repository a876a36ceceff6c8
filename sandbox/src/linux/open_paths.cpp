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

void add_watches(const fs::path& descriptor_info, OpenPaths& paths) {
  constexpr std::string_view label = " ino:";
  std::ifstream lines(descriptor_info);
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find(label);
    if (start != std::string::npos)
      paths.watched_inodes.insert(std::strtoull(&line[start + label.size()], nullptr, 16));
  }
}

}  // namespace

void add_paths_open_below(int pid, OpenPaths& paths) {
  const fs::path process = fmt::format("/proc/{}", pid);
  std::error_code gone;
  add(fs::read_symlink(process / "cwd", gone).native(), paths.open);
  for (const fs::path& link : entries_of(process / "fd")) {
    const std::string target = fs::read_symlink(link, gone).native();
    add(target, paths.open);
    // The link's own mode says how the file was opened.
    if ((fs::symlink_status(link, gone).permissions() & fs::perms::owner_write) != fs::perms::none)
      add(target, paths.written);
    if (target == "anon_inode:inotify") add_watches(process / "fdinfo" / link.filename(), paths);
  }
  std::ifstream maps(process / "maps");
  for (std::string line; std::getline(maps, line);) {
    add(std::string_view(line).substr(std::min(line.find('/'), line.size())), paths.open);
  }
  for (const fs::path& thread : entries_of(process / "task")) {
    std::ifstream children(thread / "children");
    for (int child = 0; children >> child;) {
      add_paths_open_below(child, paths);
    }
  }
}

}  // namespace galley::sandbox
