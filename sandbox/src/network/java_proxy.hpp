#pragma once

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// Points every JVM at Galley's proxy, since Java ignores `HTTP_PROXY`. The user's options stay.
Environment with_java_proxy(Environment environment, Port port, bool for_localhost_too);

}  // namespace galley::sandbox
