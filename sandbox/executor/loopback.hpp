#pragma once

#include <cstdint>
#include <vector>

#include "galley/sandbox/fd.hpp"

/// The machine's loopback, which is its only network.
namespace galley::sandbox::executor {

/// Does nothing if the interface is up already.
void bring_loopback_up();
/// Returns non-blocking listeners for IPv4 and, if it can be had, IPv6, or none if the port is
/// taken.
std::vector<Fd> listen_on_loopback(std::uint16_t port);
/// The result is invalid if nothing accepts the connection within a second.
Fd dial_loopback(std::uint16_t port);
/// The result is invalid if no connection waits.
Fd accept_from(int listener);

}  // namespace galley::sandbox::executor
