#pragma once

#include <string>
#include <string_view>

namespace galley::cli {

/// The bytes that have this terminal show a desktop notification, or else ring its bell.
std::string notification_bytes(std::string_view text);

}  // namespace galley::cli
