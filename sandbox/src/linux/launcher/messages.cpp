#include "linux/launcher/messages.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "machine/wire.hpp"

namespace galley::sandbox::launcher {
namespace {

constexpr size_t packet_fd_limit = 16;

/// The part of a packet that carries its descriptors.
struct PacketHeader {
  explicit PacketHeader(void* start, size_t size) : data{.iov_base = start, .iov_len = size} {}

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(packet_fd_limit * sizeof(int)) +
                                        CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

void attach_descriptors(msghdr& message, const std::vector<int>& fds) {
  const size_t size = fds.size() * sizeof(int);
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  message.msg_controllen = fds.empty() ? 0 : CMSG_SPACE(size);
  if (fds.empty()) return;
  rights->cmsg_len = CMSG_LEN(size);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), fds.data(), size);
}

void take_attachment(const cmsghdr* part, Packet& packet) {
  if (part->cmsg_type == SCM_CREDENTIALS) {
    ucred sender{};
    std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
    packet.sender = sender.pid;
    return;
  }
  for (size_t at = 0; CMSG_LEN(at) < part->cmsg_len; at += sizeof(int)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
    packet.fds.emplace_back(fd);
  }
}

std::string_view bytes_of_filter(const std::optional<SeccompProgram>& filter) {
  if (!filter) return "";
  return {reinterpret_cast<const char*>(filter->code().data()),
          filter->code().size() * sizeof(sock_filter)};
}

std::optional<SeccompProgram> filter_from_bytes(const std::string& bytes) {
  if (bytes.empty()) return std::nullopt;
  std::vector<sock_filter> code(bytes.size() / sizeof(sock_filter));
  std::memcpy(code.data(), bytes.data(), code.size() * sizeof(sock_filter));
  return SeccompProgram(std::move(code));
}

}  // namespace

bool send_packet(const Fd& socket, std::string_view bytes, const std::vector<int>& fds) {
  std::string framed = wire::Writer().text(bytes).bytes();
  PacketHeader header(framed.data(), framed.size());
  attach_descriptors(header.message, fds);
  for (size_t sent = 0; sent < framed.size(); header.message.msg_controllen = 0) {
    header.data = {.iov_base = &framed[sent], .iov_len = framed.size() - sent};
    const ssize_t count =
        TEMP_FAILURE_RETRY(::sendmsg(socket.get(), &header.message, MSG_NOSIGNAL));
    if (count < 0) return false;
    sent += static_cast<size_t>(count);
  }
  return true;
}

std::optional<Packet> receive_packet(const Fd& socket) {
  std::uint64_t size = 0;
  PacketHeader header(&size, sizeof size);
  const ssize_t count =
      TEMP_FAILURE_RETRY(::recvmsg(socket.get(), &header.message, MSG_CMSG_CLOEXEC | MSG_WAITALL));
  if (count != sizeof size) return std::nullopt;
  Packet packet;
  for (cmsghdr* part = CMSG_FIRSTHDR(&header.message); part != nullptr;
       part = CMSG_NXTHDR(&header.message, part)) {
    take_attachment(part, packet);
  }
  // Descriptors are cut off if the receiver has too many, and the supervisor's must not be missed.
  if ((header.message.msg_flags & MSG_CTRUNC) != 0) return std::nullopt;
  packet.bytes = socket.read(size);
  if (packet.bytes.size() != size) return std::nullopt;
  return packet;
}

Setup Setup::with(const CommandFilters& filters) {
  Setup setup{.is_filter_required = filters.is_required, .user = ::getuid(), .group = ::getgid()};
  if (filters.supervising != nullptr) setup.supervising_filter = *filters.supervising;
  if (filters.fallback != nullptr) setup.fallback_filter = *filters.fallback;
  return setup;
}

CommandFilters Setup::filters() const {
  return {.supervising = supervising_filter ? &*supervising_filter : nullptr,
          .fallback = fallback_filter ? &*fallback_filter : nullptr,
          .is_required = is_filter_required};
}

std::string Setup::encode() const {
  wire::Writer out;
  out.text(bytes_of_filter(supervising_filter)).text(bytes_of_filter(fallback_filter));
  return out.number(is_filter_required ? 1 : 0).number(user).number(group).bytes();
}

Setup Setup::decode(std::string_view bytes) {
  wire::Reader in(bytes);
  return {.supervising_filter = filter_from_bytes(in.text()),
          .fallback_filter = filter_from_bytes(in.text()),
          .is_filter_required = in.number() != 0,
          .user = in.number(),
          .group = in.number()};
}

std::string Request::encode() const {
  wire::Writer out;
  out.texts(arguments).text(folder).number(cpu_seconds).number(variables.size());
  for (const auto& [name, value] : variables) {
    out.text(name).text(value);
  }
  for (const Binding& cover : covers) {
    out.text(cover.source).text(cover.target);
  }
  return out.bytes();
}

Request Request::decode(std::string_view bytes) {
  wire::Reader in(bytes);
  Request request{.arguments = in.texts(), .folder = in.text(), .cpu_seconds = in.number()};
  for (std::uint64_t left = in.number(); left > 0; --left) {
    std::string name = in.text();
    request.variables.emplace(std::move(name), in.text());
  }
  while (!in.is_at_end()) {
    request.covers.push_back({.source = in.text(), .target = in.text()});
  }
  return request;
}

std::string Report::encode() const {
  wire::Writer out;
  out.text(failure).number(static_cast<std::uint64_t>(status));
  return out.number(left_processes ? 1 : 0).bytes();
}

Report Report::decode(std::string_view bytes) {
  wire::Reader in(bytes);
  return {.failure = in.text(),
          .status = static_cast<int>(in.number()),
          .left_processes = in.number() != 0};
}

}  // namespace galley::sandbox::launcher
