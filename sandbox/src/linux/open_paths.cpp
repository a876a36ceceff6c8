#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "confinement/launch.hpp"
#include "linux/limits/proc_files.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

void add(std::string_view path, std::set<std::string>& paths) {
  constexpr std::string_view deleted = " (deleted)";
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  if (path.starts_with('/')) paths.emplace(path);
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
  for (const fs::path& link : list_kernel_folder(process / "fd")) {
    const std::string target = fs::read_symlink(link, gone).native();
    add(target, paths.open);
    // The link's own mode says how the file was opened.
    if ((fs::symlink_status(link, gone).permissions() & fs::perms::owner_write) != fs::perms::none)
      add(target, paths.written);
    if (target == "anon_inode:inotify") add_watches(process / "fdinfo" / link.filename(), paths);
  }
  std::ifstream maps(process / "maps");
  for (std::string line; std::getline(maps, line);) {
    const auto path = std::string_view(line).substr(std::min(line.find('/'), line.size()));
    add(path, paths.open);
    // A map that is writable and shared may outlive its descriptor.
    if (line.compare(line.find(' ') + 1, 4, "rw-s") == 0) add(path, paths.written);
  }
  for (const int child : children_of(pid)) {
    add_paths_open_below(child, paths);
  }
}

}  // namespace galley::sandbox
