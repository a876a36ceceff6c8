#pragma once

#include <thread>

namespace galley::http {

/// Loads libcurl in the background, so that the first request need not wait for that.
[[nodiscard]] std::jthread warm_up();

}  // namespace galley::http
