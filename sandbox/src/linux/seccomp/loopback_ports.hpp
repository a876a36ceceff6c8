#pragma once

#include <sys/socket.h>

#include "confinement/launch_context.hpp"

/// Judges addresses on a loopback that commands share with this machine.
namespace galley::sandbox {

enum class Transport : std::uint8_t { tcp, udp };

/// Fails the call unless the address is on the loopback.
Port loopback_port_of(const sockaddr_storage& address);

/// Whether something receives on a port, and all that does is one of the sandbox's commands.
bool is_served_by_commands(Port port, Transport transport, const SharedLoopback& loopback);

}  // namespace galley::sandbox
