#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "process/bounded_output.hpp"

namespace galley::acp {

/// Shows a command's output while it runs. ACP replaces a card's content rather than appending to
/// it, so this sends a bounded amount a few times a second, from a thread of its own.
class LiveOutput {
 public:
  explicit LiveOutput(std::function<void(const std::string&)> show);

  void append(std::string_view bytes);

 private:
  void run(const std::stop_token& stop);

  std::function<void(const std::string&)> show_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  process::BoundedOutput output_{4096};
  bool has_new_output_ = false;
  std::jthread thread_;
};

}  // namespace galley::acp
