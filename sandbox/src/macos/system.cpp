#include "system.hpp"

#include <copyfile.h>
#include <crt_externs.h>
#include <fcntl.h>
#include <libproc.h>
#include <sys/clonefile.h>
#include <unistd.h>

#include <cstdio>

namespace galley::sandbox::system {

const int folder_flags = O_SEARCH | O_CLOEXEC;

Fd open_below(const Fd& folder, const std::string& path) {
  return Fd(::openat(folder.get(), path.c_str(), folder_flags | O_NOFOLLOW_ANY));
}

/// Resolving a path also corrects the case of its letters here.
bool is_surely_resolved(const std::string& /*path*/) {
  return false;
}

timespec modified_of(const struct stat& info) {
  return info.st_mtimespec;
}

timespec changed_of(const struct stat& info) {
  return info.st_ctimespec;
}

std::optional<timespec> birth_of(const Fd& folder, const char* name) {
  struct stat info{};
  if (::fstatat(folder.get(), name, &info, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return info.st_birthtimespec;
}

bool set_mode(const Fd& folder, mode_t mode) {
  return ::fchmod(folder.get(), mode) == 0;
}

void copy_attributes(const Fd& from, const Fd& to) {
  ::fcopyfile(from.get(), to.get(), nullptr, COPYFILE_ACL | COPYFILE_XATTR);
}

bool clone_file(const Fd& source, const Fd& folder, const char* name) {
  return ::fclonefileat(source.get(), folder.get(), name, 0) == 0;
}

bool exchange(const Fd& folder, const char* name, const Fd& other_folder, const char* other_name) {
  return ::renameatx_np(folder.get(), name, other_folder.get(), other_name, RENAME_SWAP) == 0;
}

bool rename_to_free_name(const Fd& folder, const char* name, const Fd& new_folder,
                         const char* new_name) {
  return ::renameatx_np(folder.get(), name, new_folder.get(), new_name, RENAME_EXCL) == 0;
}

bool flush(const Fd& folder) {
  return ::fsync_volume_np(folder.get(), SYNC_VOLUME_WAIT | SYNC_VOLUME_FULLSYNC) == 0;
}

void start_storing_pages(const Fd& /*file*/) {}

char** environment() {
  return *_NSGetEnviron();
}

/// macOS has no such call. Long-running commands use `tethered_launch` instead.
void die_with_parent() {}

bool close_on_exec_from(int first) {
  // Without a buffer, it gives the size that a list of the whole descriptor table would have.
  const int size = ::proc_pidinfo(::getpid(), PROC_PIDLISTFDS, 0, nullptr, 0);
  for (int fd = first; fd < size / static_cast<int>(sizeof(proc_fdinfo)); ++fd) {
    ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  return size > 0;
}

}  // namespace galley::sandbox::system
