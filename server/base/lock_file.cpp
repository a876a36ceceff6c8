#include "base/lock_file.hpp"

#include <fcntl.h>

#include <cerrno>

#include "galley/sandbox/error.hpp"

namespace galley {

sandbox::Fd try_lock_file(const std::string& path) {
  sandbox::Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  struct flock lock = {.l_type = F_WRLCK};
  if (file && ::fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return file;
  if (!file || errno != EAGAIN) throw_errno("cannot lock {}", path);
  return {};
}

bool is_file_locked(const std::string& path) {
  const sandbox::Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = {.l_type = F_WRLCK};
  return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace galley
