#include "limits/process_guard.hpp"

#include <algorithm>
#include <utility>

namespace galley::sandbox {
namespace {

using probes::bytes_per_mib;

/// After about this long, what a command has taken no longer counts as growth.
constexpr std::chrono::duration<double> settling_time(10);
constexpr std::uint64_t largest_memory_reserve = 512 * bytes_per_mib;

std::uint64_t distance_between(std::uint64_t one, std::uint64_t other) {
  return std::max(one, other) - std::min(one, other);
}

std::uint64_t total_of(const WatchedList& commands, Trend Watched::* resource) {
  std::uint64_t total = 0;
  for (const auto& command : commands) {
    total += ((*command).*resource).amount;
  }
  return total;
}

Watched& fastest_growing(const WatchedList& commands, Trend Watched::* resource) {
  return **std::ranges::max_element(commands, {}, [&](const auto& command) {
    const Trend& trend = (*command).*resource;
    return std::pair(trend.growth(), trend.amount);
  });
}

Pace sample_command(Watched& command, const Limits& limits, bool looks_for_files) {
  command.processes = command.list_processes(limits.processes);
  command.earlier_activity = command.last_activity.exchange(activity_of(command.processes));
  const std::uint64_t threads = threads_of(command.processes);
  // Nothing may delay the end of a command that is over the limit alone.
  if (limits.processes == 0 || threads <= limits.processes) {
    command.cgroup.adopt(command.processes);
    if (looks_for_files)
      command.files_in_memory = probes::files_in_memory(command.processes, command.started);
  }
  const std::uint64_t memory = memory_of(command.processes, command.files_in_memory);
  const std::uint64_t old_threads = std::exchange(command.threads.amount, threads);
  const std::uint64_t old_memory = std::exchange(command.memory.amount, memory);
  if (threads > old_threads + 32 || memory > old_memory + (64 * bytes_per_mib)) return Pace::racing;
  const bool has_moved =
      threads != old_threads || distance_between(memory, old_memory) > bytes_per_mib;
  return has_moved ? Pace::moving : Pace::still;
}

void stop_offender(Watched& command, const Overrun& overrun) {
  command.stop_for(overrun);
  command.kill_groups(command.processes);
}

/// The last sample of an older command may be from before it had finished starting. What it has at
/// the newest one's first sample is no growth, unless the older ones are over the limit alone.
void settle_older(const WatchedList& commands, Trend Watched::* resource, std::uint64_t limit) {
  const WatchedList older(commands.begin(), commands.end() - 1);
  if (total_of(older, resource) > limit) return;
  for (const auto& command : older) {
    ((*command).*resource).settled = ((*command).*resource).amount;
  }
}

/// Returns whether it has stopped a command.
bool check_processes(const WatchedList& commands, std::uint64_t limit) {
  const std::uint64_t total = total_of(commands, &Watched::threads);
  if (limit == 0 || total <= limit) return false;
  Watched& offender = fastest_growing(commands, &Watched::threads);
  stop_offender(offender, {.resource = Resource::processes,
                           .limit = limit,
                           .used_by_others = total - offender.threads.amount});
  return true;
}

void check_memory(const WatchedList& commands, std::uint64_t limit,
                  const probes::MachineMemory& machine) {
  Watched& offender = fastest_growing(commands, &Watched::memory);
  const std::uint64_t reserve = std::min(machine.total / 20, largest_memory_reserve);
  if (machine.available.value_or(reserve) < reserve && offender.memory.growth() > reserve / 2) {
    stop_offender(offender, {.limit = limit, .is_machine_short = true});
    return;
  }
  if (total_of(commands, &Watched::memory) <= limit) return;
  std::uint64_t total = 0;
  std::uint64_t others = 0;
  for (const auto& command : commands) {
    const std::uint64_t memory = exact_memory_of(command->processes, command->files_in_memory);
    total += memory;
    if (command.get() != &offender) others += memory;
  }
  if (total > limit) stop_offender(offender, {.limit = limit, .used_by_others = others});
}

}  // namespace

/// What a command had before a newer one started counts as settled at once.
void ProcessGuard::settle(const WatchedList& commands, bool has_new_command) {
  const Clock::time_point now = Clock::now();
  const double elapsed = (now - std::exchange(checked_at_, now)) / settling_time;
  const double share = has_new_command ? 1 : std::min(1.0, elapsed);
  for (const auto& command : commands) {
    for (Trend* trend : {&command->threads, &command->memory}) {
      const auto part = static_cast<std::uint64_t>(static_cast<double>(trend->growth()) * share);
      trend->settled = std::min(trend->amount, trend->settled + part);
    }
  }
}

Pace ProcessGuard::check(const WatchedList& commands, const Limits& limits) {
  const bool has_new_command = commands.back()->started > newest_start_;
  newest_start_ = std::max(newest_start_, commands.back()->started);
  settle(commands, has_new_command);
  const probes::MachineMemory machine = probes::machine_memory();
  const bool looks_for_files =
      has_new_command || distance_between(machine.shared, shared_memory_) > bytes_per_mib;
  if (looks_for_files) shared_memory_ = machine.shared;
  Pace pace = Pace::still;
  // What a stopped command holds is about to be freed, and must not cost another its life.
  WatchedList living;
  for (const auto& command : commands) {
    if (command->stop.stop_requested()) {
      command->kill_groups(command->list_processes(limits.processes));
      pace = Pace::racing;
    } else {
      pace = std::max(pace, sample_command(*command, limits, looks_for_files));
      living.push_back(command);
    }
  }
  if (living.empty()) return Pace::racing;
  if (has_new_command) {
    settle_older(living, &Watched::threads, limits.processes);
    settle_older(living, &Watched::memory, limits.memory_bytes);
  }
  if (check_processes(living, limits.processes)) return Pace::racing;
  if (limits.memory_bytes > 0) check_memory(living, limits.memory_bytes, machine);
  return pace;
}

}  // namespace galley::sandbox
