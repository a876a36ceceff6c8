#include "network/network.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/executor_work_guard.hpp>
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

/// Each connection takes two of Galley's descriptors, which a command must not be able to use up.
constexpr long connection_limit = 256;
constexpr size_t refusal_limit = 20;
/// Linux gives no port this high to a program that asks for any.
constexpr Port first_remote_proxy_port = 61080;

Task<> connect_through(Socket client, Port port, const CommandLoopback* inside) {
  Socket server = co_await dial_inside(port, inside);
  if (server.is_open()) co_await relay(client, server);
}

}  // namespace

/// Once its thread has started, only that touches the state, so each public method posts its work.
class NetworkLoop final : public Network {
 public:
  NetworkLoop(CommandLoopback inside, Environment environment, const Rules& rules,
              AccessRequests& requests)
      : inside_(inside), environment_(std::move(environment)), requests_(requests) {
    apply_policy(rules.network, rules.reach);
    open_proxy();
    thread_ = std::jthread([this] {
      // With a remote loopback, no listener here keeps the loop going.
      const auto keep_going = asio::make_work_guard(context_);
      context_.run();
    });
  }
  ~NetworkLoop() override {
    context_.stop();
    thread_.join();
    if (inside_.remote == nullptr) return;
    inside_.remote->stop_listening(proxy_port_);
    for (const auto& [port, listener] : local_ports_) {
      inside_.remote->stop_listening(port);
    }
  }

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

  void open_proxy() {
    const Handler handler = [this](Socket client) {
      return serve_proxy(std::move(client), command_context());
    };
    if (inside_.remote != nullptr) {
      constexpr Port last = first_remote_proxy_port + 100;
      for (proxy_port_ = first_remote_proxy_port; proxy_port_ < last; ++proxy_port_) {
        if (!local_ports_.contains(proxy_port_) && serve_remotely(proxy_port_, handler)) return;
      }
      throw Error("cannot start the sandbox's proxy");
    }
    const Listener listener = inside_.is_own() ? listen(socket_inside(inside_.namespaces, AF_INET),
                                                        loopback_endpoints(0).front())
                                               : listen_outside(0);
    if (!listener) throw Error("cannot start the sandbox's proxy");
    proxy_port_ = listener->local_endpoint().port();
    serve(listener, handler);
  }

  std::vector<Port> apply_policy(Openness openness, const Reach& reach) {
    openness_ = openness;
    reach_ = reach;
    std::erase_if(local_ports_, [&](const auto& entry) {
      const bool is_withdrawn = std::ranges::count(reach.ports, entry.first) == 0;
      if (is_withdrawn && entry.second) entry.second->close();
      if (is_withdrawn && !entry.second) inside_.remote->stop_listening(entry.first);
      return is_withdrawn;
    });
    std::vector<Port> taken;
    for (const Port port : reach.ports) {
      if (inside_.is_own() && !local_ports_.contains(port) && !open_local_port(port))
        taken.push_back(port);
    }
    return taken;
  }

  ProxyContext command_context() {
    return {openness_,
            reach_,
            &environment_,
            inside_.is_own() ? &inside_ : nullptr,
            [this](const Refusal& refusal) { note(refusal); },
            &requests_,
            exclusive_hosts_};
  }

  void note(const Refusal& refusal) {
    if (refusals_.size() < refusal_limit && std::ranges::count(refusals_, refusal) == 0)
      refusals_.push_back(refusal);
  }

  bool open_local_port(Port port) {
    const Handler handler = [port](Socket client) {
      return connect_through(std::move(client), port, nullptr);
    };
    if (inside_.remote != nullptr) {
      if (!serve_remotely(port, handler)) return false;
      local_ports_.emplace(port, nullptr);
      return true;
    }
    for (const Endpoint& endpoint : loopback_endpoints(port)) {
      const Listener listener =
          listen(socket_inside(inside_.namespaces, endpoint.protocol().family()), endpoint);
      if (!listener && endpoint.address().is_v4()) return false;
      if (!listener) continue;
      local_ports_.emplace(port, listener);
      serve(listener, handler);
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

  /// The machine's link limits the number of these connections.
  bool serve_remotely(Port port, const Handler& handler) {
    return inside_.remote->listen(port, [this, handler](Fd fd) {
      asio::post(context_, [this, handler, client = std::move(fd)]() mutable {
        asio::co_spawn(context_,
                       handler(adopt_local_socket(context_.get_executor(), std::move(client))),
                       asio::detached);
      });
    });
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

  CommandLoopback inside_;
  Environment environment_;
  AccessRequests& requests_;
  Openness openness_ = Openness::closed;
  Reach reach_;
  HostsByLogin exclusive_hosts_;
  std::vector<Refusal> refusals_;
  long connections_ = 0;
  Port proxy_port_ = 0;
  asio::io_context context_{1};
  /// A port of a remote loopback has no listener here.
  std::multimap<Port, Listener> local_ports_;
  std::jthread thread_;
};

std::unique_ptr<Network> start_network(CommandLoopback inside, Environment environment,
                                       const Rules& rules, AccessRequests& requests) {
  return std::make_unique<NetworkLoop>(inside, std::move(environment), rules, requests);
}

}  // namespace galley::sandbox
