#include "galley/protocol/line_writer.hpp"

#include <unistd.h>

#include <cerrno>

namespace galley::rpc {
namespace {

constexpr auto stall_timeout = std::chrono::seconds(5);
/// No JSON can hold this character, so the peer never acts on a message that was given up.
constexpr std::string_view abort_suffix = "\x18\n";

}  // namespace

bool LineWriter::write(std::string_view line, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!finished_.wait_for(lock, stall_interval, [this] { return !is_writing_; })) {
    if (is_stalled_ && stop.stop_requested()) return false;
  }
  is_writing_ = true;
  lock.unlock();
  const bool is_written = write_alone(line, stop);
  lock.lock();
  is_writing_ = false;
  finished_.notify_one();
  return is_written;
}

bool LineWriter::write_alone(std::string_view line, const std::stop_token& stop) {
  if (is_mid_line_ && write_bytes(abort_suffix, stop) < abort_suffix.size()) return false;
  const size_t written = write_bytes(line, stop);
  is_mid_line_ = written > 0 && written < line.size();
  return written == line.size();
}

size_t LineWriter::write_bytes(std::string_view bytes, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_progress = Clock::now();
  size_t done = 0;
  while (done < bytes.size()) {
    const std::string_view rest = bytes.substr(done);
    const ssize_t count = ::write(fd_, rest.data(), rest.size());
    const int failure = count < 0 ? errno : 0;
    is_stalled_ = failure == EAGAIN;
    if (failure == 0) {
      done += static_cast<size_t>(count);
      last_progress = Clock::now();
    } else if (failure == EAGAIN) {
      if (stop.stop_requested() || Clock::now() - last_progress > stall_timeout) break;
    } else if (failure != EINTR) {
      // A peer that has gone also ends the input, which is where that is handled.
      break;
    }
  }
  return done;
}

}  // namespace galley::rpc
