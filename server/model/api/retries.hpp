#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "http/client.hpp"

/// Decides whether a failed request is sent again, and when.
namespace galley::model {

/// Returns how long the server asks Galley to wait, whether in a header or in the body.
std::optional<std::chrono::milliseconds> requested_delay(const http::Response& response);
/// Gives "0.5 s", "2 min 5 s" or "3 h 20 min".
std::string delay_text(std::chrono::milliseconds delay);

/// Counts the failures of one request.
class Retries {
 public:
  /// Returns how long to wait before trying again, or nothing if that would not help.
  std::optional<std::chrono::milliseconds> delay_after(const http::Response& failure);

 private:
  int broken_ = 0;
  int busy_ = 0;
  std::chrono::milliseconds waited_{};
};

}  // namespace galley::model
