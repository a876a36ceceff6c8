#include "ssh/agent_protocol.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox::ssh {
namespace {

/// This is OpenSSH's own limit.
constexpr size_t message_limit = size_t{256} * 1024;

std::optional<std::string> receive_bytes(const Fd& socket, size_t count,
                                         const std::stop_token& stop) {
  std::string bytes(count, '\0');
  for (size_t filled = 0; filled < count;) {
    if (!wait_until_readable(socket, stop)) return std::nullopt;
    const ssize_t size = ::recv(socket.get(), &bytes[filled], count - filled, 0);
    if (size <= 0) return std::nullopt;
    filled += static_cast<size_t>(size);
  }
  return bytes;
}

/// `attach` is `connect` or `bind`. The result is invalid, with `errno` set, if that fails.
Fd unix_socket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  errno = ENAMETOOLONG;
  if (path.size() >= sizeof address.sun_path) return {};
  path.copy(address.sun_path, path.size());
  Fd socket = Fd::closing_on_exec(::socket(AF_UNIX, SOCK_STREAM, 0));
  if (attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

}  // namespace

std::uint32_t FieldReader::number() {
  std::uint32_t value = 0;
  for (const char part : take(4)) {
    value = (value << 8U) | static_cast<std::uint8_t>(part);
  }
  return value;
}

std::string_view FieldReader::take(size_t count) {
  if (count > rest_.size()) throw Error("a message to the SSH agent was cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::string encode(Message type) {
  return {static_cast<char>(type)};
}

std::string encode_number(size_t number) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) {
    bytes += static_cast<char>((number >> shift) & 0xFFU);
  }
  return bytes;
}

std::string encode_string(std::string_view text) {
  return encode_number(text.size()).append(text);
}

bool has_type(std::string_view message, Message type) {
  return message.starts_with(static_cast<char>(type));
}

std::optional<std::string> decode_public_key(const std::string& line) {
  std::string type;
  std::string encoded;
  std::istringstream(line) >> type >> encoded;
  std::optional<std::string> key = from_base64(encoded);
  if (!key || !key->starts_with(encode_string(type))) return std::nullopt;
  return key;
}

bool wait_until_readable(const Fd& socket, const std::stop_token& stop) {
  const Pipe wake = Pipe::open();
  const std::stop_callback on_stop(stop, [&] { wake.writer.write("x"); });
  std::array<pollfd, 2> requests = {{{socket.get(), POLLIN}, {wake.reader.get(), POLLIN}}};
  while (::poll(requests.data(), requests.size(), -1) < 0 && errno == EINTR) {
  }
  return !stop.stop_requested();
}

std::optional<std::string> receive_message(const Fd& socket, const std::stop_token& stop) {
  const auto head = receive_bytes(socket, 4, stop);
  const size_t size = head ? FieldReader(*head).number() : 0;
  if (size == 0 || size > message_limit) return std::nullopt;
  return receive_bytes(socket, size, stop);
}

bool send_message(const Fd& socket, std::string_view message) {
  const std::string bytes = encode_string(message);
  return ::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL) ==
         static_cast<ssize_t>(bytes.size());
}

Fd connect_to_agent(const std::string& path) {
  return unix_socket(path, ::connect);
}

Fd listen_in(const Fd& folder, const std::string& path, const std::string& name) {
  // The way through the descriptor is short, and no command can redirect it with a link.
  const std::string through = fmt::format("/proc/self/fd/{}", folder.get());
  const bool has_way = ::access(through.c_str(), F_OK) == 0;
  Fd socket = unix_socket(join(has_way ? through : path, name), ::bind);
  if (!socket || ::listen(socket.get(), SOMAXCONN) != 0) throw_errno("cannot listen in {}", path);
  return socket;
}

}  // namespace galley::sandbox::ssh
