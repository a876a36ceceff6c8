#include "network/proxy.hpp"

#include <boost/asio/read_until.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "galley/sandbox/error.hpp"
#include "network/proxy_request.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t head_limit = size_t{64} * 1024;
constexpr size_t held_body_limit = size_t{256} * 1024;

/// Ends a request with a response of the proxy's own.
class Rejection : public std::runtime_error {
 public:
  Rejection(int status, const std::string& body)
      : std::runtime_error(proxy_response(status, body)) {}
};

Task<> send(Socket& socket, std::string bytes) {
  co_await asio::async_write(socket, asio::buffer(bytes), asio::use_awaitable);
}

/// Leaves what came after the head in `unread`. Empty if the head is unfinished or too long.
Task<std::string> read_head(Socket& socket, std::string& unread) {
  boost::system::error_code no_head;
  const size_t size =
      co_await asio::async_read_until(socket, asio::dynamic_buffer(unread, head_limit), "\r\n\r\n",
                                      asio::redirect_error(asio::use_awaitable, no_head));
  std::string head = unread.substr(0, size);
  unread.erase(0, size);
  co_return head;
}

std::string describe_allowed(const ProxyContext& context) {
  std::vector<std::string> allowed;
  allowed.reserve(context.reach.hosts.size());
  for (const HostPattern& pattern : context.reach.hosts) {
    allowed.push_back(pattern.text());
  }
  if (context.openness == Openness::public_web)
    allowed.emplace_back("ports 80 and 443 of public addresses");
  return allowed.empty() ? "none" : fmt::format("{}", fmt::join(allowed, ", "));
}

/// This machine, and addresses such as a cloud's metadata service, are never offered in passing.
bool may_ask_about(const Destination& destination) {
  const AddressClass kind = classify_address(destination.host).value_or(AddressClass::is_public);
  return !destination.is_loopback() && permits(Permit::remote, kind);
}

class Exchange {
 public:
  Exchange(Socket client, ProxyContext context)
      : client_(std::move(client)), server_(client_.get_executor()), context_(std::move(context)) {}

  Task<> run() {
    std::string rejection;
    try {
      parse(co_await read_head(client_, from_client_));
      co_await connect();
    } catch (const Rejection& response) {
      rejection = response.what();
    } catch (const std::runtime_error& failure) {
      rejection = proxy_response(502, fmt::format("Galley's proxy: {}.", failure.what()));
    }
    if (!rejection.empty()) co_return co_await reject(rejection);
    if (request_.is_tunnel()) to_client_.insert(0, "HTTP/1.1 200 Connection established\r\n\r\n");
    const std::string early = from_client_.substr(0, client_limit_);
    co_await send(server_, to_server_ + early);
    co_await send(client_, to_client_);
    co_await relay(client_, server_, client_limit_ - early.size());
  }

 private:
  void parse(const std::string& head) {
    try {
      if (head.empty()) throw Error("has a head that is unfinished or too long");
      request_ = ProxyRequest::parse(head);
    } catch (const Error& failure) {
      throw Rejection(400, fmt::format("Galley's proxy: the request {}.", failure.what()));
    }
    const auto exclusive = context_.exclusive_hosts.find(request_.login);
    if (exclusive != context_.exclusive_hosts.end()) {
      context_.reach.add({.hosts = exclusive->second});
      skips_users_proxy_ = std::ranges::any_of(exclusive->second, [&](const HostPattern& pattern) {
        return pattern.skips_users_proxy && pattern.matches(request_.destination);
      });
    }
    if (!request_.is_tunnel()) to_server_ = request_.for_server();
  }

  /// Closing with a request's body unread would reset the connection, and lose the response.
  Task<> reject(std::string response) {
    co_await send(client_, std::move(response));
    client_.shutdown(Socket::shutdown_send);
    from_client_.resize(head_limit);
    boost::system::error_code ended;
    while (!ended) {
      co_await client_.async_read_some(asio::buffer(from_client_),
                                       asio::redirect_error(asio::use_awaitable, ended));
    }
  }

  [[noreturn]] void refuse(const std::string& detail) const {
    if (context_.on_refusal) context_.on_refusal({request_.destination, detail});
    throw Rejection(403, fmt::format("Galley's sandbox refused {}{}{}.\nAllowed hosts: {}",
                                     request_.destination.text(), detail.empty() ? "" : ": ",
                                     detail, describe_allowed(context_)));
  }

  Permit current_permit() const {
    return permit_for(request_.destination, context_.openness, context_.reach);
  }

  /// Holds the connection until the user has allowed its host, and throws if they do not.
  Task<> wait_for_approval() {
    using State = AccessRequests::State;
    if (context_.requests == nullptr || !may_ask_about(request_.destination)) refuse("");
    const AccessRequests::Ticket ticket = context_.requests->submit(request_.destination);
    asio::steady_timer pause(client_.get_executor());
    bool has_left = false;
    while (*ticket == State::waiting && !has_left) {
      pause.expires_after(AccessRequests::poll_interval);
      co_await pause.async_wait(asio::use_awaitable);
      has_left = has_client_left();
    }
    if (*ticket == State::refused || *ticket == State::unasked) refuse("");
    // A client that gave up may send its request again, so this one must not reach the server.
    if (has_left || *ticket != State::allowed)
      throw Rejection(403, "Galley's sandbox asked the user about this host, and got no answer.");
    context_.reach.add({.hosts = {{.base = request_.destination, .is_requested = true}}});
  }

  /// Reads ahead, since the end of the stream shows only behind what the client has sent.
  bool has_client_left() {
    std::array<char, 4096> chunk{};
    boost::system::error_code failure;
    client_.non_blocking(true);
    while (!failure && from_client_.size() < held_body_limit) {
      from_client_.append(chunk.data(), client_.read_some(asio::buffer(chunk), failure));
    }
    return failure && failure != asio::error::would_block;
  }

  Task<> connect() {
    const Destination& destination = request_.destination;
    // Some programs send even localhost to a proxy, and mean the sandbox's.
    if (context_.inside != nullptr && destination.is_localhost()) {
      server_ = co_await dial_inside(destination.port, context_.inside);
      if (server_.is_open()) co_return;
    }
    // The user is asked before any DNS lookup, which would itself carry the name out.
    if (current_permit() == Permit::none) co_await wait_for_approval();
    const Permit permit = current_permit();
    std::optional<Upstream> upstream;
    if (!skips_users_proxy_)
      upstream = upstream_for(destination, request_.is_tunnel(), *context_.environment);
    if (upstream) co_return co_await chain(*upstream, permit);
    std::vector<Endpoint> endpoints = co_await permitted_endpoints(permit);
    server_ = co_await dial(std::move(endpoints));
    if (!server_.is_open()) throw Error("cannot connect to {}", destination.text());
  }

  /// The very addresses that are judged get dialled, so a second lookup cannot change them.
  Task<std::vector<Endpoint>> permitted_endpoints(Permit permit) const {
    std::vector<Endpoint> endpoints = co_await resolve(request_.destination);
    const std::string first = endpoints.at(0).address().to_string();
    std::erase_if(endpoints,
                  [&](const Endpoint& endpoint) { return !is_permitted(endpoint, permit); });
    if (endpoints.empty()) refuse(fmt::format("its address {} is not a public one", first));
    co_return endpoints;
  }

  bool is_permitted(const Endpoint& endpoint, Permit permit) const {
    const Destination address{endpoint.address().to_string(), endpoint.port()};
    const auto lists_it = [&](const HostPattern& pattern) { return pattern.matches(address); };
    return permits(permit, classify_address(address.host).value_or(AddressClass::reserved)) ||
           std::ranges::any_of(context_.reach.hosts, lists_it);
  }

  Task<> chain(Upstream upstream, Permit permit) {
    Destination target = request_.destination;
    // An unlisted name is judged here, so the other proxy must not look it up again.
    const bool goes_by_address = permit == Permit::public_only;
    if (goes_by_address) {
      const std::vector<Endpoint> endpoints = co_await permitted_endpoints(permit);
      target.host = endpoints.front().address().to_string();
    }
    std::vector<Endpoint> proxy = co_await resolve(upstream.address);
    server_ = co_await dial(std::move(proxy));
    if (!server_.is_open())
      throw Error("cannot connect to the user's own proxy, {}", upstream.address.text());
    if (request_.body_size && !request_.is_tunnel() && !goes_by_address) {
      to_server_ = request_.for_proxy(upstream.credentials);
      // The user's proxy would serve a second request too, for any host, so only the body may
      // follow.
      client_limit_ = *request_.body_size;
      co_return;
    }
    co_await send(server_, tunnel_request(target, upstream.credentials));
    const std::string head = co_await read_head(server_, to_client_);
    const std::string status = head.substr(0, head.find('\r'));
    if (!status.starts_with("HTTP/1.") || status.find(" 200") != status.find(' '))
      throw Error("the user's own proxy answered \"{}\"", status);
  }

  Socket client_;
  Socket server_;
  ProxyContext context_;
  ProxyRequest request_;
  bool skips_users_proxy_ = false;
  std::string from_client_;
  std::string to_server_;
  std::string to_client_;
  size_t client_limit_ = std::string::npos;
};

}  // namespace

Task<> serve_proxy(Socket client, ProxyContext context) {
  Exchange exchange(std::move(client), std::move(context));
  co_await exchange.run();
}

}  // namespace galley::sandbox
