#include "acp/live_output.hpp"

#include <utility>

namespace galley::acp {
namespace {

constexpr auto interval = std::chrono::milliseconds(100);

}  // namespace

LiveOutput::LiveOutput(std::function<void(const std::string&)> show)
    : show_(std::move(show)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void LiveOutput::append(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  output_.append(bytes);
  has_new_output_ = true;
}

void LiveOutput::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    if (!std::exchange(has_new_output_, false)) continue;
    const std::string text = output_.text();
    lock.unlock();
    show_(text);
    lock.lock();
  }
}

}  // namespace galley::acp
