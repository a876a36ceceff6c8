#include "workspace/live_sync.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>

#include <array>

#include "base/countdown.hpp"

namespace galley::workspace {
namespace {

using std::chrono::milliseconds;

/// Most commands have ended by then, and the sync after them does all that is needed.
constexpr milliseconds short_command(30);
/// A save is several system calls, which should count as one.
constexpr milliseconds save_length(10);
constexpr milliseconds poll_interval(50);
/// Following takes at most one part in this many of the time, however busy the user's files are.
constexpr int rest_factor = 4;

/// Returns whether `events` has turned readable, and not just `wake`.
bool wait_for_events(int events, const sandbox::Fd& wake, milliseconds timeout) {
  std::array<pollfd, 2> requests = {{{events, POLLIN}, {wake.get(), POLLIN}}};
  ::poll(requests.data(), requests.size(), static_cast<int>(timeout.count()));
  return requests[0].revents != 0;
}

}  // namespace

sandbox::Outcome LiveSync::run(const sandbox::Command& command, const sandbox::OutputSink& output,
                               const std::stop_token& stop) {
  const bool may_write = command.access != sandbox::Access::read_only;
  const bool is_guest = may_write && command.acts_unasked;
  if (may_write) workspace_.lock().draft().tracker().prepare_for_command();
  if (is_guest) workspace_.lock().draft().tracker().begin_guest();
  add_running();
  const auto end = [&] {
    remove_running();
    if (is_guest) workspace_.lock().draft().tracker().writers().end_guest();
  };
  try {
    const sandbox::Outcome outcome = launcher_.run(command, output, stop);
    end();
    return outcome;
  } catch (...) {
    end();
    throw;
  }
}

void LiveSync::add_running() {
  const std::lock_guard lock(mutex_);
  if (running_++ == 0) running_since_ = Clock::now();
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
  changed_.notify_all();
}

void LiveSync::remove_running() {
  const std::lock_guard lock(mutex_);
  --running_;
}

/// Returns false on `stop`.
bool LiveSync::wait_for_lasting_command(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return running_ > 0; }) && !stop.stop_requested()) {
    const Clock::time_point lasting_at = running_since_ + short_command;
    if (Clock::now() >= lasting_at) return true;
    changed_.wait_until(lock, stop, lasting_at, [] { return false; });
  }
  return false;
}

void LiveSync::follow(const std::stop_token& stop) {
  const sandbox::Pipe wake = sandbox::Pipe::open();
  const std::stop_callback on_stop(stop, [&] { wake.writer.write("x"); });
  while (wait_for_lasting_command(stop)) {
    const Clock::time_point started = Clock::now();
    int events = -1;
    milliseconds timeout = std::chrono::seconds(1);
    try {
      const LockedWorkspace locked = workspace_.lock();
      changes::Tracker& tracker = locked.draft().tracker();
      tracker.follow_saves();
      events = tracker.user_files().snapshot().event_fd();
      if (tracker.needs_polling()) timeout = poll_interval;
    } catch (const std::exception& failure) {
      // The next sync meets the same fault, and has someone to tell.
      spdlog::debug("cannot follow the user's saves: {}", failure.what());
    }
    sleep_for(std::chrono::ceil<milliseconds>((Clock::now() - started) * (rest_factor - 1)), stop);
    if (wait_for_events(events, wake.reader, timeout)) sleep_for(save_length, stop);
  }
}

}  // namespace galley::workspace
