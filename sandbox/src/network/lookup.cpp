#include "network/lookup.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <future>
#include <thread>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {

/// Outside the private namespace, since GCC warns of a coroutine that holds such a type.
struct Lookup {
  std::vector<Endpoint> endpoints;
  boost::system::error_code failure;
};

namespace {

Lookup look_up(const Destination& destination) {
  asio::io_context context;
  boost::system::error_code failure;
  const auto results =
      asio::ip::tcp::resolver(context).resolve(destination.host, std::to_string(destination.port),
                                               asio::ip::tcp::resolver::numeric_service, failure);
  return {{results.begin(), results.end()}, failure};
}

/// A lookup cannot be interrupted, so its thread may outlive whoever asked, and shares nothing
/// else with them. It closes `running` once the result is there.
std::future<Lookup> start_lookup(Destination destination, Fd running) {
  std::packaged_task task([destination = std::move(destination)] { return look_up(destination); });
  auto result = task.get_future();
  std::thread([task = std::move(task), running = std::move(running)]() mutable {
    task();
  }).detach();
  return result;
}

}  // namespace

Task<std::vector<Endpoint>> resolve(Destination destination) {
  const auto executor = co_await asio::this_coro::executor;
  Pipe pipe = Pipe::open();
  asio::posix::stream_descriptor running(executor, pipe.reader.release());
  auto result = start_lookup(destination, std::move(pipe.writer));
  char nothing = 0;
  boost::system::error_code closed;
  co_await running.async_read_some(asio::buffer(&nothing, 1),
                                   asio::redirect_error(asio::use_awaitable, closed));
  Lookup lookup = result.get();
  if (lookup.failure)
    throw Error("cannot resolve {}: {}", destination.host, lookup.failure.message());
  co_return std::move(lookup.endpoints);
}

}  // namespace galley::sandbox
