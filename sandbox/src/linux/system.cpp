#include "system.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>

namespace galley::sandbox::system {

const int folder_flags = O_PATH | O_DIRECTORY | O_CLOEXEC;

Fd open_below(const Fd& folder, const std::string& path) {
  const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                     .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(::syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof how)));
}

bool is_surely_resolved(const std::string& path) {
  const std::string closed = path + "/";
  for (const char* detour : {"//", "/./", "/../"}) {
    if (closed.find(detour) != std::string::npos) return false;
  }
  if (!path.starts_with('/')) return false;
  const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how))) ||
         errno == ENOENT;
}

timespec modified_of(const struct stat& info) {
  return info.st_mtim;
}

timespec changed_of(const struct stat& info) {
  return info.st_ctim;
}

std::optional<timespec> birth_of(const Fd& folder, const char* name) {
  struct statx info{};
  if (::statx(folder.get(), name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &info) != 0 ||
      (info.stx_mask & STATX_BTIME) == 0)
    return std::nullopt;
  return timespec{.tv_sec = info.stx_btime.tv_sec, .tv_nsec = info.stx_btime.tv_nsec};
}

bool set_mode(const Fd& folder, mode_t mode) {
  return ::chmod(fmt::format("/proc/self/fd/{}", folder.get()).c_str(), mode) == 0;
}

void copy_attributes(const Fd& from, const Fd& to) {
  std::array<char, 4096> names{};
  std::array<char, 4096> value{};
  const ssize_t length = ::flistxattr(from.get(), names.data(), names.size());
  for (ssize_t at = 0; at < length;) {
    const std::string name = &names.at(static_cast<size_t>(at));
    at += static_cast<ssize_t>(name.size()) + 1;
    const ssize_t size = ::fgetxattr(from.get(), name.c_str(), value.data(), value.size());
    if (size < 0 || name == "security.capability") continue;
    ::fsetxattr(to.get(), name.c_str(), value.data(), static_cast<size_t>(size), 0);
  }
}

bool clone_file(const Fd& source, const Fd& folder, const char* name) {
  // FICLONE. Its header clashes with <sys/mount.h> before glibc 2.37.
  constexpr auto clone_request = _IOW(0x94, 9, int);
  const Fd clone(::openat(folder.get(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!clone) return false;
  if (::ioctl(clone.get(), clone_request, source.get()) == 0) return true;
  ::unlinkat(folder.get(), name, 0);
  return false;
}

bool exchange(const Fd& folder, const char* name, const Fd& other_folder, const char* other_name) {
  return ::renameat2(folder.get(), name, other_folder.get(), other_name, RENAME_EXCHANGE) == 0;
}

bool rename_to_free_name(const Fd& folder, const char* name, const Fd& new_folder,
                         const char* new_name) {
  return ::renameat2(folder.get(), name, new_folder.get(), new_name, RENAME_NOREPLACE) == 0;
}

bool flush(const Fd& folder) {
  return ::syncfs(folder.get()) == 0;
}

void start_storing_pages(const Fd& file) {
  // Without the wait, a page that is on its way to the disk and changed again would be passed over.
  ::sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
}

char** environment() {
  return ::environ;
}

void die_with_parent() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool close_on_exec_from(int first) {
  return ::close_range(static_cast<unsigned>(first), ~0U, CLOSE_RANGE_CLOEXEC) == 0;
}

}  // namespace galley::sandbox::system
