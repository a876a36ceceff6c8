#include "review/remote/socket.hpp"

#include <nlohmann/json.hpp>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "galley/protocol/json.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::review {

void limit_waiting(const sandbox::Fd& socket) {
  constexpr timeval limit{.tv_sec = 5};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
}

sandbox::Fd open_socket(const std::string& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const sandbox::Fd opened = sandbox::Tree(folder).open_folder("");
  std::string path = sandbox::join(folder, socket_name);
  // A socket's address has room for only about 100 bytes.
  if (path.size() >= sizeof address.sun_path)
    path = fmt::format("/proc/self/fd/{}/{}", opened.get(), socket_name);
  path.copy(address.sun_path, path.size());
  sandbox::Fd socket = sandbox::Fd::closing_on_exec(::socket(AF_UNIX, SOCK_STREAM, 0));
  if (attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

void send_message(const sandbox::Fd& socket, const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  socket.write(bytes);
  ::shutdown(socket.get(), SHUT_WR);
}

}  // namespace galley::review
