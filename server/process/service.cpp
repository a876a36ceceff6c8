#include "process/service.hpp"

#include "base/text.hpp"

namespace galley::process {
namespace {

constexpr size_t output_tail_size = size_t{16} * 1024;

}  // namespace

Service::Service(Launcher& launcher, sandbox::Command command, Callbacks callbacks)
    : command_(std::move(command)),
      thread_(&Service::run, this, std::ref(launcher), std::move(callbacks)) {}

void Service::run(Launcher& launcher, const Callbacks& callbacks) {
  Exit exit{.outcome = {.status = 1}};
  const auto on_output = [&](std::string_view bytes) {
    exit.output_tail = last_bytes(exit.output_tail.append(bytes), output_tail_size);
    if (callbacks.on_output) callbacks.on_output(bytes);
  };
  try {
    exit.outcome = launcher.run(command_, on_output, stop_.get_token());
  } catch (const std::exception& failure) {
    exit.start_error = failure.what();
  }
  if (callbacks.on_exit) callbacks.on_exit(exit);
  const std::lock_guard lock(mutex_);
  exit_ = std::move(exit);
  exited_.notify_all();
}

std::optional<Exit> Service::wait_for_exit(std::chrono::milliseconds timeout) const {
  std::unique_lock lock(mutex_);
  exited_.wait_for(lock, timeout, [this] { return exit_.has_value(); });
  return exit_;
}

void Service::stop() {
  request_stop();
  std::call_once(joined_, [this] { thread_.join(); });
}

}  // namespace galley::process
