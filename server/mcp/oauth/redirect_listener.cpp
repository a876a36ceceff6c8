#include "mcp/oauth/redirect_listener.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <deque>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"

namespace galley::mcp::oauth {
namespace {

/// Browsers open spare connections, and send nothing on them.
constexpr size_t connection_limit = 16;
/// A browser sends the cookies of every other server on this machine too.
constexpr size_t head_limit = size_t{256} * 1024;

struct BrowserConnection {
  sandbox::Fd socket;
  std::string head;
};

void send_page(const sandbox::Fd& socket, const RedirectListener::Page& page) {
  const std::string reply = fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n"
      "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n{}",
      page.is_success ? "200 OK" : "400 Bad Request", page.text.size(), page.text);
  std::ignore = ::write(socket.get(), reply.data(), reply.size());
}

/// Reads what has come, and answers once the head is whole. Returns whether more is expected.
bool read_and_answer(BrowserConnection& connection, const RedirectListener::Handler& handler) {
  std::array<char, 4096> bytes{};
  const ssize_t size = ::read(connection.socket.get(), bytes.data(), bytes.size());
  if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
  connection.head.append(bytes.data(), static_cast<size_t>(size));
  if (connection.head.find("\r\n\r\n") == std::string::npos)
    return connection.head.size() < head_limit;
  const auto [method, rest] = split_first_word(connection.head);
  if (method == "GET")
    send_page(connection.socket, handler(std::string(split_first_word(rest).first)));
  return false;
}

void accept_connection(const sandbox::Fd& listener, std::deque<BrowserConnection>& connections) {
  const int accepted = ::accept(listener.get(), nullptr, nullptr);
  if (accepted < 0) return;
  connections.push_back({.socket = sandbox::Fd::closing_on_exec(accepted)});
  ::fcntl(accepted, F_SETFL, O_NONBLOCK);
  if (connections.size() > connection_limit) connections.pop_front();
}

}  // namespace

RedirectListener::RedirectListener(std::string url)
    : url_(std::move(url)),
      socket_(sandbox::Fd::closing_on_exec(::socket(AF_INET, SOCK_STREAM, 0))) {
  const sandbox::Port port = url_.empty() ? 0 : http::destination_of(url_).port;
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int on = 1;
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (::bind(socket_.get(), generic, size) != 0 || ::listen(socket_.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket_.get(), generic, &size) != 0)
    throw_errno("cannot wait for the browser on port {}", port);
  ::fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  if (url_.empty()) url_ = fmt::format("http://127.0.0.1:{}/callback", ntohs(address.sin_port));
}

void RedirectListener::serve(const Handler& handler, const std::stop_token& stop) {
  const sandbox::Fd listener = std::move(socket_);
  const sandbox::Pipe wake = sandbox::Pipe::open();
  const std::stop_callback on_stop(stop, [&wake] { wake.writer.write("x"); });
  std::deque<BrowserConnection> connections;
  while (!stop.stop_requested()) {
    std::vector<pollfd> watched = {{wake.reader.get(), POLLIN}, {listener.get(), POLLIN}};
    for (const BrowserConnection& connection : connections) {
      watched.push_back({connection.socket.get(), POLLIN});
    }
    ::poll(watched.data(), watched.size(), -1);
    accept_connection(listener, connections);
    for (BrowserConnection& connection : connections) {
      if (!read_and_answer(connection, handler)) connection.socket = sandbox::Fd();
    }
    std::erase_if(connections,
                  [](const BrowserConnection& connection) { return !connection.socket; });
  }
}

}  // namespace galley::mcp::oauth
