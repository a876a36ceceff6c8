#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "limits/probes.hpp"
#include "linux/limits/proc_files.hpp"

namespace galley::sandbox::probes {
namespace {

constexpr std::uint64_t stat_block_size = 512;

struct Examined {
  struct stat file{};
  struct statfs volume{};
};

/// A path through /proc can lead elsewhere at any moment, so both facts come from one descriptor.
std::optional<Examined> examine(const std::string& path) {
  const Fd held(::open(path.c_str(), O_PATH | O_CLOEXEC));
  Examined found;
  if (!held || ::fstat(held.get(), &found.file) != 0 || ::fstatfs(held.get(), &found.volume) != 0)
    return std::nullopt;
  return found;
}

/// Turns the `\040` of `mountinfo` back into a space, and so on.
std::string unescape_mount_point(std::string_view escaped) {
  std::string path;
  for (size_t at = 0; at < escaped.size(); ++at) {
    if (escaped[at] != '\\') {
      path += escaped[at];
      continue;
    }
    path += static_cast<char>(std::stoi(std::string(escaped.substr(at + 1, 3)), nullptr, 8));
    at += 3;
  }
  return path;
}

/// Maps the device of each tmpfs that a process sees to a path that leads there from outside.
std::map<std::string, std::string> tmpfs_mounts_of(const std::string& process) {
  std::map<std::string, std::string> mounts;
  std::istringstream lines(read_kernel_file(process + "/mountinfo"));
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" - tmpfs ") == std::string::npos) continue;
    std::string skipped;
    std::string device;
    std::string mount_point;
    std::istringstream(line) >> skipped >> skipped >> device >> skipped >> mount_point;
    mounts.emplace(device, process + "/root" + unescape_mount_point(mount_point));
  }
  return mounts;
}

/// Adds up each tmpfs that only these processes see, such as the `/dev` that bubblewrap makes.
std::uint64_t private_tmpfs_use(const std::vector<Process>& processes) {
  std::set<std::string> namespaces;
  std::map<std::string, std::string> mounts;
  for (const Process& process : processes) {
    const std::string folder = fmt::format("/proc/{}", process.pid);
    std::error_code gone;
    if (namespaces.insert(std::filesystem::read_symlink(folder + "/ns/mnt", gone)).second)
      mounts.merge(tmpfs_mounts_of(folder));
  }
  for (const auto& [device, path] : tmpfs_mounts_of("/proc/self")) {
    mounts.erase(device);
  }
  std::uint64_t use = 0;
  for (const auto& [device, path] : mounts) {
    const std::optional<Examined> top = examine(path);
    // The path leads elsewhere if another mount covers this one.
    if (!top || device != fmt::format("{}:{}", major(top->file.st_dev), minor(top->file.st_dev)))
      continue;
    const struct statfs& volume = top->volume;
    use += (volume.f_blocks - volume.f_bfree) * static_cast<std::uint64_t>(volume.f_bsize);
  }
  return use;
}

/// Without bubblewrap, a command writes the machine's own `/dev/shm`. The user's other programs do
/// too, so new files there count only up to what the command has written.
std::uint64_t shared_tmpfs_use(const std::vector<Process>& processes, Time started) {
  std::error_code gone;
  const std::string seen = fmt::format("/proc/{}/root/dev/shm", processes.front().pid);
  if (!std::filesystem::equivalent(seen, "/dev/shm", gone)) return 0;
  std::uint64_t use = 0;
  using Walk = std::filesystem::recursive_directory_iterator;
  for (Walk at("/dev/shm", std::filesystem::directory_options::skip_permission_denied, gone);
       !gone && at != Walk(); at.increment(gone)) {
    struct stat info{};
    if (::lstat(at->path().c_str(), &info) == 0 && info.st_uid == ::geteuid() &&
        info.st_ctim.tv_sec >= std::chrono::system_clock::to_time_t(started - clock_tick))
      use += static_cast<std::uint64_t>(info.st_blocks) * stat_block_size;
  }
  std::uint64_t written = 0;
  for (const Process& process : processes) {
    const std::string counts = read_kernel_file(fmt::format("/proc/{}/io", process.pid));
    written += number_after(counts, "wchar:").value_or(0);
  }
  return std::min(use, written);
}

void punch_hole(const Fd& file, off_t start, off_t end) {
  ::fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, end - start);
}

}  // namespace

std::vector<OpenFile> open_files(const std::vector<Process>& processes) {
  std::vector<OpenFile> files;
  std::map<std::pair<dev_t, ino_t>, size_t> positions;
  for (const Process& process : processes) {
    for (const auto& link : list_kernel_folder(fmt::format("/proc/{}/fd", process.pid))) {
      const std::optional<Examined> found = examine(link);
      struct stat how{};
      if (!found || !S_ISREG(found->file.st_mode) || ::lstat(link.c_str(), &how) != 0) continue;
      const auto& [file, volume] = *found;
      const auto [at, is_new] = positions.try_emplace({file.st_dev, file.st_ino}, files.size());
      if (is_new) {
        files.push_back({.device = file.st_dev,
                         .inode = file.st_ino,
                         .space = static_cast<std::uint64_t>(file.st_blocks) * stat_block_size,
                         .is_deleted = file.st_nlink == 0,
                         .is_in_memory = volume.f_type == TMPFS_MAGIC});
      }
      // The link's own mode says how the file was opened.
      if ((how.st_mode & S_IWUSR) != 0) files[at->second].is_written = true;
    }
  }
  return files;
}

std::uint64_t files_in_memory(const std::vector<Process>& processes, Time started) {
  if (processes.empty()) return 0;
  // Only this finds a file without a name, such as one from `memfd_create`.
  std::uint64_t open = 0;
  for (const OpenFile& file : open_files(processes)) {
    if (file.is_in_memory && file.is_written) open += file.space;
  }
  return std::max(open, private_tmpfs_use(processes) + shared_tmpfs_use(processes, started));
}

/// File systems report a range that is reserved but unwritten as a hole.
void release_unwritten_space(const Fd& file) {
  const Fd writable(
      ::open(fmt::format("/proc/self/fd/{}", file.get()).c_str(), O_WRONLY | O_CLOEXEC));
  struct stat info{};
  if (!writable || ::fstat(writable.get(), &info) != 0) return;
  for (off_t hole = ::lseek(file.get(), 0, SEEK_HOLE); hole >= 0 && hole < info.st_size;) {
    const off_t data = ::lseek(file.get(), hole, SEEK_DATA);
    if (data < 0 && errno != ENXIO) return;
    punch_hole(writable, hole, data < 0 ? info.st_size : data);
    hole = data < 0 ? -1 : ::lseek(file.get(), data, SEEK_HOLE);
  }
  // `fallocate --keep-size` reserves space beyond the end.
  if (static_cast<std::uint64_t>(info.st_blocks) * stat_block_size >
      static_cast<std::uint64_t>(info.st_size) + bytes_per_mib)
    std::ignore = ::ftruncate(writable.get(), info.st_size);
}

}  // namespace galley::sandbox::probes
