#include "http/key_proxy.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "base/text.hpp"
#include "http/client.hpp"

namespace galley::http {

/// Keeps clients between requests, and with them their connections. Any thread may call it.
class ClientPool {
 public:
  Response send(const Request& request, const Client::BodySink& sink, const std::stop_token& stop) {
    Client client = take();
    Response response = client.send(request, sink, stop);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(client));
    return response;
  }

 private:
  Client take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return {};
    Client client = std::move(idle_.back());
    idle_.pop_back();
    return client;
  }

  std::mutex mutex_;
  std::vector<Client> idle_;
};

namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using Tcp = asio::ip::tcp;

constexpr size_t proxy_connection_limit = 64;
constexpr std::uint32_t request_head_limit = 64U * 1024;
constexpr std::uint64_t request_body_limit = std::uint64_t{128} << 20U;

constexpr auto key_headers =
    std::to_array<std::string_view>({"authorization", "x-api-key", "x-goog-api-key", "api-key"});
/// These describe one connection or one encoding, which the proxy chooses anew.
constexpr auto connection_headers = std::to_array<std::string_view>(
    {"accept-encoding", "connection", "content-length", "expect", "host", "keep-alive",
     "proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"});
/// TRACE in particular would send the key back.
constexpr std::array relayed_methods = {wire::verb::get, wire::verb::post, wire::verb::put,
                                        wire::verb::patch, wire::verb::delete_};

bool is_listed(const auto& list, const auto& item) {
  return std::ranges::find(list, item) != list.end();
}

/// Takes as long wherever the texts differ.
bool is_same_token(std::string_view given, std::string_view token) {
  if (given.size() != token.size()) return false;
  unsigned difference = 0;
  for (size_t at = 0; at < token.size(); ++at) {
    difference |= static_cast<unsigned char>(given[at] ^ token[at]);
  }
  return difference == 0;
}

/// Servers differ in what they decode, so no spelling of `..` may pass.
bool stays_below_base(std::string_view target) {
  const std::string path = url_decoded(target.substr(0, target.find('?')));
  return target.starts_with('/') && target.find('#') == std::string_view::npos &&
         path.find("..") == std::string::npos && path.find_first_of("\\%") == std::string::npos;
}

std::string url_below(const std::string& base_url, std::string_view target) {
  const size_t mark = base_url.find('?');
  std::string url = base_url.substr(0, mark);
  url.erase(url.find_last_not_of('/') + 1);
  url += target;
  if (mark == std::string::npos) return url;
  return url + (target.find('?') == std::string_view::npos ? '?' : '&') + base_url.substr(mark + 1);
}

/// One request and its response. It throws once its client has gone.
class KeyedExchange {
 public:
  KeyedExchange(Tcp::socket& socket, const KeyedServer& server, const std::string& token)
      : socket_(socket), server_(server), token_(token) {
    parser_.header_limit(request_head_limit);
    parser_.body_limit(request_body_limit);
  }

  void run(ClientPool& clients, const std::stop_token& stop) {
    wire::read_header(socket_, buffer_, parser_);
    const std::string token_header = header_with_token();
    if (token_header.empty()) return refuse(401, "the request lacks this run's token");
    if (!is_listed(relayed_methods, parser_.get().method()))
      return refuse(405, "that method is not passed on");
    if (!stays_below_base(parser_.get().target()))
      return refuse(400, "that path is not below the provider's base URL");
    if (lower_case(parser_.get()[wire::field::expect]) == "100-continue")
      wire::write(socket_, wire::response<wire::empty_body>(wire::status::continue_, 11));
    wire::read(socket_, buffer_, parser_);
    const auto pass_on = [this](std::string_view piece) {
      send_piece(piece);
      return true;
    };
    finish(clients.send(request_for_server(token_header), pass_on, stop), stop);
  }

 private:
  std::string header_with_token() const {
    for (const std::string_view name : key_headers) {
      const std::string_view value = parser_.get()[name];
      if (is_same_token(value.substr(value.rfind(' ') + 1), token_)) return std::string(name);
    }
    return "";
  }

  Request request_for_server(const std::string& token_header) {
    auto& received = parser_.get();
    const std::string& header = server_.key_header.empty() ? token_header : server_.key_header;
    Request request{.url = url_below(server_.base_url, received.target()),
                    .headers = server_.headers};
    request.headers.push_back(
        fmt::format("{}: {}{}", header, header == "authorization" ? "Bearer " : "", server_.key));
    for (const auto& field : received) {
      const std::string name = lower_case(field.name_string());
      if (!is_listed(key_headers, name) && !is_listed(connection_headers, name))
        request.headers.push_back(fmt::format("{}: {}", name, std::string_view(field.value())));
    }
    // Without this, libcurl waits for the server's consent before it sends a long body.
    request.headers.emplace_back("Expect:");
    request.method = std::string_view(received.method_string());
    request.body = std::move(received.body());
    if (request.body.empty() && request.method != "GET")
      request.headers.emplace_back("Content-Length: 0");
    request.on_head = [this](const Response& response) { send_head(response); };
    return request;
  }

  void finish(const Response& response, const std::stop_token& stop) {
    // A stream that lacks its last chunk tells the client that it was cut.
    const bool is_cut = !response.transport_error.empty();
    if (stop.stop_requested() || (has_sent_head_ && is_cut)) return;
    if (is_cut)
      return refuse(502, fmt::format("{} failed: {}", printable_url(server_.base_url),
                                     response.transport_error));
    if (!response.redirect_url.empty())
      return refuse(502, "the provider answered with a redirect, which is not followed");
    if (!has_sent_head_) {
      send_head(response);
      send_piece(without_key(response.excerpt));
    }
    if (is_chunked_) asio::write(socket_, wire::make_chunk_last());
  }

  /// Some servers quote the key in their errors.
  std::string without_key(const std::string& text) const {
    return boost::replace_all_copy(text, server_.key, token_);
  }

  void send_head(const Response& response) {
    wire::response<wire::empty_body> head;
    head.result(static_cast<unsigned>(response.status));
    for (const auto& [name, value] : response.headers) {
      // The body is never encoded: libcurl either asks for no encoding, or undoes it.
      if (!is_listed(connection_headers, name) && name != "content-encoding")
        head.set(name, without_key(value));
    }
    is_chunked_ =
        head.result() != wire::status::no_content && head.result() != wire::status::not_modified;
    head.chunked(is_chunked_);
    head.keep_alive(false);
    wire::response_serializer<wire::empty_body> serializer(head);
    wire::write_header(socket_, serializer);
    has_sent_head_ = true;
  }

  void send_piece(std::string_view piece) {
    if (!piece.empty()) asio::write(socket_, wire::make_chunk(asio::buffer(piece)));
  }

  void refuse(long status, const std::string& reason) {
    send_head({.status = status, .headers = {{"content-type", "text/plain"}}});
    send_piece(fmt::format("Galley's key proxy: {}.\n", reason));
    asio::write(socket_, wire::make_chunk_last());
    // Closing with a request's body unread would reset the connection, and lose the response.
    socket_.shutdown(Tcp::socket::shutdown_send);
    std::array<char, 4096> unread{};
    for (boost::system::error_code ended; !ended;) {
      socket_.read_some(asio::buffer(unread), ended);
    }
  }

  Tcp::socket& socket_;
  const KeyedServer& server_;
  const std::string& token_;
  boost::beast::flat_buffer buffer_;
  wire::request_parser<wire::string_body> parser_;
  bool has_sent_head_ = false;
  bool is_chunked_ = false;
};

}  // namespace

/// Accepts on one thread, and gives each connection another, since `Client` blocks.
class KeyProxy::Listener {
 public:
  explicit Listener(KeyedServer server) : server_(std::move(server)) {
    accept_next();
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~Listener() { context_.stop(); }

  sandbox::Port port() const { return port_; }
  const std::string& token() const { return token_; }

 private:
  struct Connection {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  void accept_next() {
    acceptor_.async_accept([this](boost::system::error_code failure, Tcp::socket socket) {
      connections_.remove_if([](const Connection& each) { return each.has_ended.load(); });
      if (!failure && connections_.size() < proxy_connection_limit) start(std::move(socket));
      accept_next();
    });
  }

  void start(Tcp::socket socket) {
    Connection& connection = connections_.emplace_back();
    try {
      connection.thread = std::jthread(
          [this, &connection, socket = std::move(socket)](const std::stop_token& stop) mutable {
            serve(std::move(socket), stop);
            connection.has_ended = true;
          });
    } catch (const std::system_error&) {
      connections_.pop_back();
    }
  }

  void serve(Tcp::socket socket, const std::stop_token& stop) {
    const std::stop_callback wake(stop,
                                  [fd = socket.native_handle()] { ::shutdown(fd, SHUT_RDWR); });
    try {
      socket.set_option(Tcp::no_delay(true));
      KeyedExchange(socket, server_, token_).run(clients_, stop);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The client has left, or has sent no HTTP, so there is nobody to tell.
    }
  }

  const KeyedServer server_;
  const std::string token_ = "galley-" + random_id() + random_id() + random_id();
  ClientPool clients_;
  asio::io_context context_;
  Tcp::acceptor acceptor_{context_, Tcp::endpoint(asio::ip::address_v4::loopback(), 0)};
  const sandbox::Port port_ = acceptor_.local_endpoint().port();
  std::list<Connection> connections_;
  std::jthread thread_;
};

KeyProxy::KeyProxy(KeyedServer server) : listener_(std::make_unique<Listener>(std::move(server))) {}

KeyProxy::~KeyProxy() = default;

sandbox::Port KeyProxy::port() const {
  return listener_->port();
}

const std::string& KeyProxy::token() const {
  return listener_->token();
}

}  // namespace galley::http
