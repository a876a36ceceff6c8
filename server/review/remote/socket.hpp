#pragma once

#include <sys/socket.h>

#include <string>

#include "galley/protocol/json.hpp"
#include "galley/sandbox/fd.hpp"

namespace galley::review {

/// The number changes with the messages, since the two processes may be of different versions.
inline constexpr const char* socket_name = "review-4";

/// The process at the other end may have been suspended, as by Ctrl-Z.
void limit_waiting(const sandbox::Fd& socket);
/// Calls `bind` or `connect` on a new socket. The result is invalid if that fails.
sandbox::Fd open_socket(const std::string& folder, int (*attach)(int, const sockaddr*, socklen_t));
void send_message(const sandbox::Fd& socket, const Json& message);

}  // namespace galley::review
