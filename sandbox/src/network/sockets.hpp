#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "galley/sandbox/command.hpp"
#include "network/command_loopback.hpp"

/// Socket helpers for the network's thread. Only the source files in this folder include them.
namespace galley::sandbox {

namespace asio = boost::asio;

using Socket = asio::generic::stream_protocol::socket;
using Endpoint = asio::ip::tcp::endpoint;
template <typename T = void>
using Task = asio::awaitable<T>;

/// Looks a name up on a thread of its own. Asio's resolver has one for all, so a slow name would
/// hold up every other, and the end of the session too.
Task<std::vector<Endpoint>> resolve(Destination destination);

/// Connects to the first endpoint that answers, from this machine or through `inside`. The socket
/// is closed if none does.
Task<Socket> dial(std::vector<Endpoint> endpoints, const NamespaceFds* inside = nullptr);
std::vector<Endpoint> loopback_endpoints(Port port);
/// Like `dial`, to a port of the commands' loopback, or of this machine's if `inside` is null.
Task<Socket> dial_inside(Port port, const CommandLoopback* inside);
/// Takes over one end of a `socketpair`.
Socket adopt_local_socket(const asio::any_io_executor& executor, Fd fd);

/// Copies bytes both ways until both have ended. Drops what `left` sends past `limit`.
Task<> relay(Socket& left, Socket& right, size_t limit = std::string::npos);

/// The two ends of a connection on this machine's loopback.
///
/// libcurl 7.88, which Debian 12 has, calls `connect()` even on a socket that it is told is
/// connected. That fails for a `socketpair()`, but here it merely concludes a non-blocking connect.
struct TcpPair {
  Fd client;
  Fd server;

  static TcpPair open();
};

}  // namespace galley::sandbox
