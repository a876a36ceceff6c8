#include "linux/descriptors.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

/// A message with room for an `errno` and one descriptor.
struct Envelope {
  int failure = 0;
  iovec data{.iov_base = &failure, .iov_len = sizeof failure};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

std::string path_through(const Fd& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

std::string location_of(const Fd& file) {
  return std::filesystem::read_symlink(path_through(file));
}

std::optional<std::uint64_t> mount_id_of(const Fd& file) {
  struct statx info{};
  if (::statx(file.get(), "", AT_EMPTY_PATH, STATX_MNT_ID, &info) != 0) return std::nullopt;
  return info.stx_mnt_id;
}

FdChannel FdChannel::open() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot create a socket pair");
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

void send_fd(int socket, const Fd& result) {
  Envelope envelope;
  if (result) {
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    const int fd = result.get();
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  } else {
    envelope.failure = errno;
    envelope.header.msg_controllen = 0;
  }
  ::sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
}

FdMessage receive_fd(const Fd& socket) {
  Envelope envelope;
  if (TEMP_FAILURE_RETRY(::recvmsg(socket.get(), &envelope.header, MSG_CMSG_CLOEXEC)) <= 0) {
    return {.failure = EPIPE};
  }
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  if (rights == nullptr) return {.failure = envelope.failure != 0 ? envelope.failure : EMFILE};
  int fd = -1;
  std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
  return {.fd = Fd(fd)};
}

}  // namespace galley::sandbox
