#include "network/network.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <sys/socket.h>

#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "network/proxy.hpp"
#include "network/sockets.hpp"

namespace galley::sandbox {
namespace {

using Acceptor = asio::ip::tcp::acceptor;
using Listener = std::shared_ptr<Acceptor>;
using boost::system::error_code;

/// Each takes two of the server's descriptors, which a command must not be able to use up.
constexpr long connection_limit = 256;
constexpr size_t refusal_limit = 20;

Task<> connect_through(Socket client, Port port, const NamespaceFds* inside) {
  Socket server = co_await dial(loopback_endpoints(port), inside);
  if (server.is_open()) co_await relay(client, server);
}

}  // namespace

/// Once its thread has started, only that touches the state, so each public method posts its work.
class NetworkLoop final : public Network {
 public:
  NetworkLoop(NamespaceFds inside, Environment environment, const Rules& rules,
              AccessRequests& requests)
      : inside_(inside), environment_(std::move(environment)), requests_(requests) {
    apply_policy(rules.network, rules.reach);
    const Listener listener =
        has_namespace() ? listen(socket_inside(inside_, AF_INET), loopback_endpoints(0).front())
                        : listen_outside(0);
    if (!listener) throw Error("cannot start the sandbox's proxy");
    proxy_port_ = listener->local_endpoint().port();
    serve(listener,
          [this](Socket client) { return serve_proxy(std::move(client), command_context()); });
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~NetworkLoop() override { context_.stop(); }

  Port proxy_port() const override { return proxy_port_; }

  std::vector<Port> set_policy(Openness openness, const Reach& reach,
                               const HostsByLogin& exclusive_hosts) override {
    return on_thread([&] {
      exclusive_hosts_ = exclusive_hosts;
      return apply_policy(openness, reach);
    });
  }

  Port forward(Port outside, Port inside) override {
    return on_thread([&] {
      Listener listener = listen_outside(outside);
      if (!listener) listener = listen_outside(0);
      if (!listener) throw Error("cannot listen on this machine's loopback");
      serve(listener, [this, inside](Socket client) {
        return connect_through(std::move(client), inside, &inside_);
      });
      return listener->local_endpoint().port();
    });
  }

  Fd connect_to_proxy(const std::vector<HostPattern>& granted) override {
    TcpPair ends = TcpPair::open();
    on_thread([&] {
      ProxyContext context = command_context();
      context.inside = nullptr;
      context.requests = nullptr;
      context.reach.add({.hosts = granted});
      Socket socket(context_, Socket::protocol_type(asio::ip::tcp::v4()), ends.server.release());
      asio::co_spawn(context_, serve_proxy(std::move(socket), std::move(context)), asio::detached);
    });
    return std::move(ends.client);
  }

  std::vector<Refusal> take_refusals() override {
    return on_thread([&] { return std::exchange(refusals_, {}); });
  }

 private:
  using Handler = std::function<Task<>(Socket)>;

  /// Runs `work` on the network's thread, and waits for its result.
  template <typename Work>
  std::invoke_result_t<Work> on_thread(Work work) {
    std::packaged_task<std::invoke_result_t<Work>()> task(work);
    auto result = task.get_future();
    asio::post(context_, [task = std::move(task)]() mutable { task(); });
    return result.get();
  }

  std::vector<Port> apply_policy(Openness openness, const Reach& reach) {
    openness_ = openness;
    reach_ = reach;
    std::erase_if(local_ports_, [&](const auto& entry) {
      const bool is_withdrawn = std::ranges::count(reach.ports, entry.first) == 0;
      if (is_withdrawn) entry.second->close();
      return is_withdrawn;
    });
    std::vector<Port> taken;
    for (const Port port : reach.ports) {
      if (has_namespace() && !local_ports_.contains(port) && !open_local_port(port))
        taken.push_back(port);
    }
    return taken;
  }

  bool has_namespace() const { return inside_.network >= 0; }

  ProxyContext command_context() {
    return {openness_,
            reach_,
            &environment_,
            has_namespace() ? &inside_ : nullptr,
            [this](const Refusal& refusal) { note(refusal); },
            &requests_,
            exclusive_hosts_};
  }

  void note(const Refusal& refusal) {
    if (refusals_.size() < refusal_limit && std::ranges::count(refusals_, refusal) == 0)
      refusals_.push_back(refusal);
  }

  bool open_local_port(Port port) {
    for (const Endpoint& endpoint : loopback_endpoints(port)) {
      const Listener listener =
          listen(socket_inside(inside_, endpoint.protocol().family()), endpoint);
      if (!listener && endpoint.address().is_v4()) return false;
      if (!listener) continue;
      local_ports_.emplace(port, listener);
      serve(listener,
            [port](Socket client) { return connect_through(std::move(client), port, nullptr); });
    }
    return true;
  }

  Listener listen_outside(Port port) {
    return listen(Fd::closing_on_exec(::socket(AF_INET, SOCK_STREAM, 0)),
                  loopback_endpoints(port).front());
  }

  /// Null if the port cannot be had.
  Listener listen(Fd fd, const Endpoint& endpoint) {
    try {
      auto listener = std::make_shared<Acceptor>(context_, endpoint.protocol(), fd.release());
      listener->set_option(Acceptor::reuse_address(true));
      listener->bind(endpoint);
      listener->listen();
      return listener;
    } catch (const boost::system::system_error&) {
      return nullptr;
    }
  }

  void serve(const Listener& listener, Handler handler) {
    asio::co_spawn(context_, accept(listener, std::move(handler)), asio::detached);
  }

  /// Over the limit, connections wait in the kernel's queue.
  Task<> accept(Listener listener, Handler handler) {
    asio::steady_timer pause(context_);
    while (listener->is_open()) {
      error_code failure = asio::error::no_descriptors;
      Socket client(context_);
      if (connections_ < connection_limit) {
        co_await listener->async_accept(client, asio::redirect_error(asio::use_awaitable, failure));
      }
      if (failure) {
        pause.expires_after(std::chrono::milliseconds(20));
        co_await pause.async_wait(asio::use_awaitable);
        continue;
      }
      ++connections_;
      asio::co_spawn(context_, handler(std::move(client)),
                     [this](const std::exception_ptr& /*reset*/) { --connections_; });
    }
  }

  NamespaceFds inside_;
  Environment environment_;
  AccessRequests& requests_;
  Openness openness_ = Openness::closed;
  Reach reach_;
  HostsByLogin exclusive_hosts_;
  std::vector<Refusal> refusals_;
  long connections_ = 0;
  Port proxy_port_ = 0;
  asio::io_context context_{1};
  std::multimap<Port, Listener> local_ports_;
  std::jthread thread_;
};

std::unique_ptr<Network> start_network(NamespaceFds inside, Environment environment,
                                       const Rules& rules, AccessRequests& requests) {
  return std::make_unique<NetworkLoop>(inside, std::move(environment), rules, requests);
}

}  // namespace galley::sandbox
