#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string_view>

namespace galley::rpc {

/// Writes lines from any thread, one at a time, and keeps no queue.
///
/// On a socket whose send timeout is `stall_interval`, it abandons a line if the peer is not
/// reading and either `stop` fires or 5 s pass. On any other descriptor it waits.
class LineWriter {
 public:
  static constexpr auto stall_interval = std::chrono::milliseconds(10);

  explicit LineWriter(int fd) : fd_(fd) {}

  /// Takes a line with its ending. Returns whether all of it was written.
  bool write(std::string_view line, const std::stop_token& stop);

 private:
  bool write_alone(std::string_view line, const std::stop_token& stop);
  /// Returns how much was written.
  size_t write_bytes(std::string_view bytes, const std::stop_token& stop);

  int fd_;
  std::mutex mutex_;
  std::condition_variable finished_;
  bool is_writing_ = false;
  std::atomic<bool> is_stalled_ = false;
  /// The peer has received only the start of an abandoned line.
  bool is_mid_line_ = false;
};

}  // namespace galley::rpc
