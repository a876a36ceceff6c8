#include "galley/sandbox/watcher.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "galley/sandbox/paths.hpp"
#include "linux/descriptors.hpp"

namespace galley::sandbox {
namespace {

constexpr std::uint32_t own_changes = IN_MODIFY | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF;
constexpr std::uint32_t changes_of_names = IN_CREATE | IN_DELETE | IN_MOVE;

/// Others, such as NFS, FUSE, 9P and Lustre, accept a watch, but do not report what another machine
/// changes. These are ext2 to ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs, overlayfs and eCryptfs.
constexpr std::array<std::uint32_t, 9> local_file_systems = {0xef53,     0x58465342, 0x9123683e,
                                                             0x2fc12fc1, 0xf2f52010, 0xca451a4e,
                                                             0x01021994, 0x794c7630, 0xf15f};

bool is_local_file_system(const Fd& folder) {
  struct statfs info{};
  return ::fstatfs(folder.get(), &info) == 0 &&
         std::ranges::count(local_file_systems, static_cast<std::uint32_t>(info.f_type)) > 0;
}

std::optional<Watcher::Id> add_watch(const Fd& inotify, const std::string& path,
                                     std::uint32_t mask) {
  const int watch = ::inotify_add_watch(inotify.get(), path.c_str(), mask);
  return watch >= 0 ? std::optional(watch) : std::nullopt;
}

/// A dev server watches thousands of files, and the usual limit is 1,024 descriptors.
bool make_room_above(int descriptor) {
  constexpr rlim_t reserve = 512;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return false;
  const rlim_t needed = static_cast<rlim_t>(descriptor) + reserve;
  if (needed < limit.rlim_cur) return true;
  limit.rlim_cur = std::min(2 * needed, limit.rlim_max);
  return needed < limit.rlim_cur && ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

}  // namespace

Watcher::Watcher() : fd_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

std::optional<Watcher::Id> Watcher::watch_folder(const Fd& folder) const {
  if (!is_local_file_system(folder)) return std::nullopt;
  // A write through a memory map shows only when the file is closed.
  return add_watch(fd_, path_through(folder),
                   own_changes | changes_of_names | IN_CLOSE_WRITE | IN_EXCL_UNLINK);
}

std::optional<Watcher::Id> Watcher::watch_file(const Fd& folder, const std::string& name) const {
  return add_watch(fd_, join(path_through(folder), name), own_changes | IN_ACCESS | IN_DONT_FOLLOW);
}

std::optional<Watcher::Id> Watcher::watch_writes(const Fd& folder, const std::string& name) const {
  return add_watch(fd_, join(path_through(folder), name),
                   own_changes | IN_CLOSE_WRITE | IN_DONT_FOLLOW);
}

std::optional<Watcher::Id> Watcher::watch_openings(const Fd& folder,
                                                   const std::string& name) const {
  return add_watch(fd_, join(path_through(folder), name),
                   own_changes | IN_OPEN | IN_CLOSE | IN_DONT_FOLLOW);
}

void Watcher::remove(Id watch) const {
  ::inotify_rm_watch(fd_.get(), watch);
}

Watcher::Events Watcher::take_events() const {
  Events events;
  std::array<char, 16384> bytes{};
  for (ssize_t size = 0; (size = ::read(fd_.get(), bytes.data(), bytes.size())) > 0;) {
    inotify_event event{};
    for (size_t at = 0; at < static_cast<size_t>(size); at += sizeof event + event.len) {
      std::memcpy(&event, &bytes.at(at), sizeof event);
      events.has_overflowed = events.has_overflowed || (event.mask & IN_Q_OVERFLOW) != 0;
      events.in_order.push_back({.watch = event.wd,
                                 .is_read = (event.mask & IN_ACCESS) != 0,
                                 .name = event.len > 0 ? &bytes.at(at + sizeof event) : "",
                                 .is_name_change = (event.mask & changes_of_names) != 0,
                                 .ends_watch = (event.mask & IN_IGNORED) != 0,
                                 .is_opening = (event.mask & IN_OPEN) != 0,
                                 .ends_reading = (event.mask & IN_CLOSE_NOWRITE) != 0});
    }
  }
  return events;
}

size_t Watcher::share_of_watches() {
  constexpr size_t shares = 8;
  size_t limit = 0;
  std::ifstream("/proc/sys/fs/inotify/max_user_watches") >> limit;
  return limit / shares;
}

Fd hold_path(const Fd& folder, const std::string& name) {
  Fd held(::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  return held && make_room_above(held.get()) ? std::move(held) : Fd();
}

std::string boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

}  // namespace galley::sandbox
