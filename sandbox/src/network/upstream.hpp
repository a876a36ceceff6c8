#pragma once

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// A proxy of the user's own.
struct Upstream {
  Destination address;
  /// The credentials for Basic authentication are already encoded. They may be empty.
  std::string credentials;
};

/// Returns the proxy that the environment names for a destination. Throws unless it is an HTTP one.
std::optional<Upstream> upstream_for(const Destination& destination, bool is_tunnel,
                                     const Environment& environment);

}  // namespace galley::sandbox
