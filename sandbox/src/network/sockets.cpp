#include "network/sockets.hpp"

#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include <algorithm>
#include <future>
#include <thread>

namespace galley::sandbox {
namespace {

using boost::system::error_code;

constexpr auto connect_timeout = std::chrono::seconds(10);

std::vector<Endpoint> look_up(const Destination& destination) {
  asio::io_context context;
  error_code failure;
  const auto results =
      asio::ip::tcp::resolver(context).resolve(destination.host, std::to_string(destination.port),
                                               asio::ip::tcp::resolver::numeric_service, failure);
  if (failure) throw Error("cannot resolve {}: {}", destination.host, failure.message());
  return {results.begin(), results.end()};
}

/// A lookup cannot be interrupted, so its thread may outlive whoever asked, and shares nothing
/// else with them. It closes `running` once the result is there.
std::future<std::vector<Endpoint>> start_lookup(Destination destination, Fd running) {
  std::packaged_task task([destination = std::move(destination)] { return look_up(destination); });
  auto result = task.get_future();
  std::thread([task = std::move(task), running = std::move(running)]() mutable {
    task();
  }).detach();
  return result;
}

Task<> pump(Socket& from, Socket& to, size_t limit) {
  std::vector<char> chunk(size_t{32} * 1024);
  error_code failure;
  auto token = asio::redirect_error(asio::use_awaitable, failure);
  while (!failure) {
    const size_t size = co_await from.async_read_some(asio::buffer(chunk), token);
    if (!failure)
      limit -= co_await asio::async_write(to, asio::buffer(chunk, std::min(size, limit)), token);
  }
  // An orderly end leaves the other direction open. Anything else ends both.
  const bool is_orderly = failure == asio::error::eof;
  std::ignore = to.shutdown(is_orderly ? Socket::shutdown_send : Socket::shutdown_both, failure);
}

Task<bool> connect(Socket& socket, Endpoint endpoint) {
  using asio::experimental::awaitable_operators::operator||;
  asio::steady_timer deadline(socket.get_executor(), connect_timeout);
  error_code failure;
  const auto first = co_await (
      socket.async_connect(endpoint, asio::redirect_error(asio::use_awaitable, failure)) ||
      deadline.async_wait(asio::use_awaitable));
  co_return first.index() == 0 && !failure;
}

}  // namespace

Task<std::vector<Endpoint>> resolve(Destination destination) {
  const auto executor = co_await asio::this_coro::executor;
  Pipe pipe = Pipe::open();
  asio::posix::stream_descriptor running(executor, pipe.reader.release());
  auto result = start_lookup(std::move(destination), std::move(pipe.writer));
  char nothing = 0;
  error_code closed;
  co_await running.async_read_some(asio::buffer(&nothing, 1),
                                   asio::redirect_error(asio::use_awaitable, closed));
  co_return result.get();
}

Task<Socket> dial(std::vector<Endpoint> endpoints, const NamespaceFds* inside) {
  const auto executor = co_await asio::this_coro::executor;
  for (const Endpoint& endpoint : endpoints) {
    Socket socket(executor);
    if (inside != nullptr) {
      Fd fd = socket_inside(*inside, endpoint.protocol().family());
      if (!fd) continue;
      socket.assign(endpoint.protocol(), fd.release());
    }
    if (co_await connect(socket, endpoint)) co_return socket;
  }
  co_return Socket(executor);
}

std::vector<Endpoint> loopback_endpoints(Port port) {
  return {{asio::ip::address_v4::loopback(), port}, {asio::ip::address_v6::loopback(), port}};
}

Socket adopt_local_socket(const asio::any_io_executor& executor, Fd fd) {
  return {executor, Socket::protocol_type(AF_UNIX, 0), fd.release()};
}

Task<Socket> dial_inside(Port port, const CommandLoopback* inside) {
  if (inside == nullptr || inside->remote == nullptr) {
    const NamespaceFds* namespaces = inside == nullptr ? nullptr : &inside->namespaces;
    co_return co_await dial(loopback_endpoints(port), namespaces);
  }
  const auto executor = co_await asio::this_coro::executor;
  Fd fd = inside->remote->connect(port);
  if (!fd) co_return Socket(executor);
  co_return adopt_local_socket(executor, std::move(fd));
}

Task<> relay(Socket& left, Socket& right, size_t limit) {
  using asio::experimental::awaitable_operators::operator&&;
  for (Socket* socket : {&left, &right}) {
    error_code not_tcp;
    std::ignore = socket->set_option(asio::ip::tcp::no_delay(true), not_tcp);
  }
  co_await (pump(left, right, limit) && pump(right, left, std::string::npos));
}

}  // namespace galley::sandbox
