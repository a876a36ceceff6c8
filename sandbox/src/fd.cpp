#include "galley/sandbox/fd.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t chunk_size = size_t{64} * 1024;

/// Returns how many bytes it has moved on.
off_t skip_hole(int fd) {
  const off_t start = ::lseek(fd, 0, SEEK_CUR);
  off_t end = ::lseek(fd, start, SEEK_DATA);
  if (end < 0 && errno == ENXIO) end = ::lseek(fd, 0, SEEK_END);
  return std::max<off_t>(end - start, 0);
}

}  // namespace

Fd::~Fd() {
  // Callers read errno after a failed call has gone out of scope.
  const int saved = errno;
  if (fd_ >= 0) ::close(fd_);
  errno = saved;
}

Fd Fd::closing_on_exec(int fd) {
  if (fd >= 0) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return Fd(fd);
}

std::string Fd::read(size_t limit) const {
  std::string bytes;
  std::array<char, chunk_size> chunk;
  while (bytes.size() < limit) {
    const ssize_t count = ::read(fd_, chunk.data(), std::min(chunk.size(), limit - bytes.size()));
    if (count == 0) break;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("cannot read");
    bytes.append(chunk.data(), static_cast<size_t>(count));
  }
  return bytes;
}

void Fd::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("cannot write");
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void Fd::copy_from(const Fd& source) const {
  for (auto chunk = source.read(chunk_size); !chunk.empty(); chunk = source.read(chunk_size)) {
    if (chunk.find_first_not_of('\0') != std::string::npos) {
      write(chunk);
      continue;
    }
    // A sparse file stays one.
    const off_t hole = static_cast<off_t>(chunk.size()) + skip_hole(source.get());
    if (::ftruncate(fd_, ::lseek(fd_, hole, SEEK_CUR)) != 0) throw_errno("cannot write");
  }
}

Pipe Pipe::open() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) throw_errno("cannot create a pipe");
  return {.reader = Fd::closing_on_exec(ends[0]), .writer = Fd::closing_on_exec(ends[1])};
}

}  // namespace galley::sandbox
