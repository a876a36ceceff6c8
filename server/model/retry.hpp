#pragma once

#include <chrono>
#include <optional>

#include "http/client.hpp"

namespace galley::model {

/// Counts the failures of one request.
class Retries {
 public:
  /// How long to wait before trying again. Unset if that would not help.
  std::optional<std::chrono::milliseconds> delay_after(const http::Response& failure);

 private:
  int broken_ = 0;
  int busy_ = 0;
};

}  // namespace galley::model
