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
#include "network/tcp_pair.hpp"

namespace galley::sandbox {
namespace {

using Acceptor = asio::ip::tcp::acceptor;
using Listener = std::shared_ptr<Acceptor>;
using boost::system::error_code;

/// Each takes two of the server's descriptors, which a command must not be able to use up.
constexpr long connection_limit = 256;
constexpr size_t refusal_limit = 20;

Task<> connect_through(Socket client, Port port, const Network::SocketMaker* inside) {
  Socket server = co_await dial(loopback_endpoints(port), inside);
  if (server.is_open()) co_await relay(client, server);
}

}  // namespace

/// All of its state belongs to its thread, once that has started.
class Network::Loop {
 public:
  Loop(SocketMaker inside, Environment environment, const Rules& rules)
      : inside_(std::move(inside)), environment_(std::move(environment)) {
    set_policy(rules.network, rules.reach);
    const Listener listener =
        inside_ ? listen(inside_(AF_INET), loopback_endpoints(0).front()) : listen_outside(0);
    if (!listener) throw Error("cannot start the sandbox's proxy");
    proxy_port_ = listener->local_endpoint().port();
    serve(listener,
          [this](Socket client) { return serve_proxy(std::move(client), command_context()); });
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~Loop() { context_.stop(); }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Runs `work` on the thread, and waits for it.
  void call(const std::function<void()>& work) {
    std::packaged_task<void()> task(work);
    std::future<void> done = task.get_future();
    asio::post(context_, [task = std::move(task)]() mutable { task(); });
    done.get();
  }

  Port proxy_port() const { return proxy_port_; }
  std::vector<Refusal> take_refusals() { return std::exchange(refusals_, {}); }

  std::vector<Port> set_policy(Openness openness, const Reach& reach) {
    openness_ = openness;
    reach_ = reach;
    std::erase_if(local_ports_, [&](const auto& entry) {
      const bool is_withdrawn = std::ranges::count(reach.ports, entry.first) == 0;
      if (is_withdrawn) entry.second->close();
      return is_withdrawn;
    });
    std::vector<Port> taken;
    for (const Port port : reach.ports) {
      if (inside_ && !local_ports_.contains(port) && !open_local_port(port)) taken.push_back(port);
    }
    return taken;
  }

  Port forward(Port outside, Port inside) {
    Listener listener = listen_outside(outside);
    if (!listener) listener = listen_outside(0);
    if (!listener) throw Error("cannot listen on this machine's loopback");
    serve(listener, [this, inside](Socket client) {
      return connect_through(std::move(client), inside, &inside_);
    });
    return listener->local_endpoint().port();
  }

  void serve_own_client(Fd fd, const std::vector<HostPattern>& granted) {
    ProxyContext context{.openness = openness_, .reach = reach_, .environment = &environment_};
    context.reach.add({.hosts = granted});
    context.on_refusal = [this](const Refusal& refusal) { note(refusal); };
    Socket socket(context_, Socket::protocol_type(asio::ip::tcp::v4()), fd.release());
    asio::co_spawn(context_, serve_proxy(std::move(socket), std::move(context)), asio::detached);
  }

 private:
  using Handler = std::function<Task<>(Socket)>;

  ProxyContext command_context() {
    return {openness_, reach_, &environment_, inside_ ? &inside_ : nullptr,
            [this](const Refusal& refusal) { note(refusal); }};
  }

  void note(const Refusal& refusal) {
    if (refusals_.size() < refusal_limit && std::ranges::count(refusals_, refusal) == 0)
      refusals_.push_back(refusal);
  }

  bool open_local_port(Port port) {
    for (const Endpoint& endpoint : loopback_endpoints(port)) {
      const Listener listener = listen(inside_(endpoint.protocol().family()), endpoint);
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

  SocketMaker inside_;
  Environment environment_;
  Openness openness_ = Openness::closed;
  Reach reach_;
  std::vector<Refusal> refusals_;
  long connections_ = 0;
  Port proxy_port_ = 0;
  asio::io_context context_{1};
  std::multimap<Port, Listener> local_ports_;
  std::jthread thread_;
};

Network::Network(SocketMaker inside, Environment environment, const Rules& rules)
    : loop_(std::make_unique<Loop>(std::move(inside), std::move(environment), rules)) {}

Network::~Network() = default;

Port Network::proxy_port() const {
  return loop_->proxy_port();
}

std::vector<Port> Network::set_policy(Openness openness, const Reach& reach) {
  std::vector<Port> taken;
  loop_->call([&] { taken = loop_->set_policy(openness, reach); });
  return taken;
}

Port Network::forward(Port outside, Port inside) {
  loop_->call([&] { outside = loop_->forward(outside, inside); });
  return outside;
}

Fd Network::connect_to_proxy(const std::vector<HostPattern>& granted) {
  TcpPair ends = TcpPair::open();
  loop_->call([&] { loop_->serve_own_client(std::move(ends.server), granted); });
  return std::move(ends.client);
}

std::vector<Refusal> Network::take_refusals() {
  std::vector<Refusal> refusals;
  loop_->call([&] { refusals = loop_->take_refusals(); });
  return refusals;
}

}  // namespace galley::sandbox
