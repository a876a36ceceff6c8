#include "limits/watchdog.hpp"

#include <algorithm>
#include <csignal>
#include <ctime>

#include "galley/sandbox/machine.hpp"
#include "galley/sandbox/paths.hpp"
#include "limits/cpu_time.hpp"
#include "linux/overlay/overlay_folders.hpp"

namespace galley::sandbox {
namespace {

using std::chrono::nanoseconds;

/// Most commands end before their first sample.
constexpr nanoseconds shortest_interval = std::chrono::milliseconds(50);
constexpr nanoseconds longest_interval = std::chrono::seconds(1);

std::vector<std::string> written_folders(const DraftBackend& draft, const Policy& policy) {
  std::vector<std::string> folders = {policy.temp};
  if (policy.machine) {
    folders.push_back(policy.machine->home_folder());
    folders.push_back(policy.machine->state_folder());
  }
  if (policy.home) folders.push_back(policy.home->folder());
  if (!draft.mirror_folder().empty()) {
    folders.push_back(draft.mirror_folder());
    return folders;
  }
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    folders.push_back(OverlayFolders::around(draft.view_path(layer)).upper());
  }
  return folders;
}

/// Samples take about 2% of a processor at most, and get rarer while a server only waits.
nanoseconds next_interval(Pace pace, nanoseconds cost, nanoseconds still_for) {
  if (pace == Pace::racing) return shortest_interval;
  return std::clamp(std::max(cost * 50, still_for / 20), shortest_interval, longest_interval);
}

}  // namespace

Watchdog::Watchdog(const DraftBackend& draft, const Policy& policy)
    : disk_(written_folders(draft, policy)), state_{.limits = policy.rules.limits} {}

Watchdog::State Watchdog::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Watchdog::set_limits(const Limits& limits) {
  const std::lock_guard lock(mutex_);
  state_.limits = limits;
}

void Watchdog::add(std::shared_ptr<Watched> command) {
  const State before = state();
  disk_.check(before.commands, before.limits.disk_bytes);
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  state_.commands.push_back(std::move(command));
  ++state_.additions;
  added_.notify_all();
}

void Watchdog::remove(const std::shared_ptr<Watched>& command) {
  command->pid = 0;
  const std::lock_guard lock(mutex_);
  std::erase(state_.commands, command);
}

/// Returns false on `stop`. A new command cuts a long interval short.
bool Watchdog::wait_for_sample(Clock::duration interval, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::uint64_t additions = state_.additions;
  const auto has_new_command = [&] { return state_.additions != additions; };
  if (state_.commands.empty()) {
    added_.wait(lock, stop, has_new_command);
  } else {
    added_.wait_for(lock, stop, interval - shortest_interval, has_new_command);
  }
  added_.wait_for(lock, stop, shortest_interval, [] { return false; });
  return !stop.stop_requested();
}

void Watchdog::watch(const std::stop_token& stop) {
  Clock::time_point moved_at = Clock::now();
  for (nanoseconds interval = shortest_interval; wait_for_sample(interval, stop);) {
    const State now = state();
    if (now.commands.empty()) continue;
    const nanoseconds cpu_before = thread_cpu_time();
    cgroup_.set_ceilings(now.limits);
    const Pace pace = processes_.check(now.commands, now.limits);
    if (pace != Pace::still) moved_at = Clock::now();
    interval = next_interval(pace, thread_cpu_time() - cpu_before, Clock::now() - moved_at);
    if (disk_.check(now.commands, now.limits.disk_bytes)) {
      moved_at = Clock::now();
      interval = shortest_interval;
    }
  }
}

std::uint64_t Watchdog::disk_usage(const State& now) {
  const std::lock_guard lock(measuring_);
  const Clock::time_point started = Clock::now();
  if (now.additions == measured_additions_ || started < disk_usage_expiry_) return disk_usage_;
  disk_usage_ = disk_.measure(now.commands);
  const Clock::duration cost = Clock::now() - started;
  disk_usage_expiry_ = cost > shortest_interval ? started + 20 * cost : started;
  measured_additions_ = now.commands.empty() ? now.additions : 0;
  return disk_usage_;
}

Usage Watchdog::usage() {
  const State now = state();
  Usage usage{.disk_bytes = disk_usage(now)};
  for (const auto& command : now.commands) {
    const std::vector<probes::Process> processes = command->list_processes();
    usage.processes += threads_of(processes);
    usage.memory_bytes +=
        exact_memory_of(processes, probes::files_in_memory(processes, command->started));
  }
  return usage;
}

WatchedCommand::WatchedCommand(Watchdog& watchdog, const std::stop_token& stop)
    : watchdog_(watchdog),
      watched_(std::make_shared<Watched>(watchdog.cgroup_.folder())),
      pass_on_stop_(stop, [this] { watched_->stop.request_stop(); }) {
  watchdog_.add(watched_);
}

Outcome WatchedCommand::finish(Outcome outcome, const Command& command,
                               const OutputSink& output) const {
  watched_->has_ended = true;
  watched_->pid = 0;
  if (outcome.overrun) watched_->stop_for(*outcome.overrun);
  const Watchdog::State now = watchdog_.state();
  if (watched_->cgroup.has_run_out_of_memory())
    watched_->stop_for({.resource = Resource::memory, .limit = now.limits.memory_bytes});
  // The kernel can be quicker than the watchdog, and takes a command's process first.
  const bool was_killed = outcome.ending == Ending::exited && outcome.status == 128 + SIGKILL;
  if (was_killed && now.limits.memory_bytes > 0 &&
      probes::out_of_memory_kills() > watched_->earlier_out_of_memory_kills)
    watched_->stop_for({.resource = Resource::memory, .is_machine_short = true});
  watchdog_.disk_.check(now.commands, now.limits.disk_bytes);
  outcome.overrun = watched_->overrun();
  if (!outcome.overrun) return outcome;
  if (outcome.overrun->resource == Resource::disk)
    watchdog_.disk_.release_reserved_space(*watched_, now.commands);
  // The command may have been cut off in the middle of a line.
  const std::string message = fmt::format("\ngalley: {}\n", outcome.overrun->describe());
  if (command.inherits_stdio) {
    fmt::print(stderr, "{}", message);
  } else {
    output(message);
  }
  return {.ending = Ending::over_limit, .status = 128 + SIGKILL, .overrun = outcome.overrun};
}

}  // namespace galley::sandbox
