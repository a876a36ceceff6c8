#include "limit_guard.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "limits/probes.hpp"
#include "linux/limits/proc_files.hpp"

namespace galley::sandbox::executor {
namespace {

constexpr std::chrono::milliseconds shortest_interval(50);
constexpr std::chrono::milliseconds longest_interval(1000);
/// Samples take at most one part in this many of a processor.
constexpr int sampling_share = 50;

struct Sample {
  std::uint64_t memory = 0;
  std::uint64_t threads = 0;
};

/// An exact sample does not count a page twice that processes share, and is slow.
Sample sample_of(const RunningCommand& command, bool is_exact, std::uint64_t most_threads = 0) {
  Sample sample;
  probes::visit_processes(command.pid(), [&](probes::Process process, size_t waiting) {
    sample.threads += process.threads;
    if (is_exact) process = probes::with_proportional_memory(process);
    sample.memory += process.private_bytes + process.shared_bytes;
    // Reading each process of a fork bomb would take too long.
    if (most_threads == 0 || sample.threads + waiting <= most_threads) return true;
    sample.threads += waiting;
    return false;
  });
  return sample;
}

std::uint64_t total_of(const std::map<wire::Id, std::uint64_t>& amounts) {
  std::uint64_t total = 0;
  for (const auto& [id, amount] : amounts) {
    total += amount;
  }
  return total;
}

/// Returns the clock ticks that a process and the children that it has waited for have used.
std::uint64_t cpu_ticks_of(int pid) {
  constexpr int fields_before_times = 11;
  const std::string stat = read_kernel_file(fmt::format("/proc/{}/stat", pid));
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int count = 0; count < fields_before_times; ++count) {
    fields >> skipped;
  }
  std::uint64_t total = 0;
  std::uint64_t ticks = 0;
  for (int count = 0; count < 4 && fields >> ticks; ++count) {
    total += ticks;
  }
  return total;
}

}  // namespace

void LimitGuard::expect(const wire::Request& request) {
  memory_limit_ = request.memory_bytes;
  process_limit_ = request.processes;
  cpu_limit_ = request.cpus;
  // Most commands end before their first sample. A stream of them must not put every sample off.
  const Clock::time_point now = Clock::now();
  due_ = memory_.empty() && due_ < now ? now + shortest_interval
                                       : std::min(due_, now + shortest_interval);
}

int LimitGuard::poll_timeout(const Commands& commands) const {
  if (commands.empty()) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(due_ - Clock::now());
  return static_cast<int>(std::max<std::int64_t>(left.count(), 0));
}

void LimitGuard::check(Commands& commands) {
  const Clock::time_point started = Clock::now();
  if (commands.empty()) memory_ = threads_ = Amounts();
  if (commands.empty() || started < due_) return;
  Amounts memory;
  Amounts threads;
  for (const auto& [id, command] : commands) {
    // What a killed command holds is about to be freed, and must not cost another its life.
    if (command.is_killed()) continue;
    const Sample sample = sample_of(command, false, process_limit_);
    memory[id] = sample.memory;
    threads[id] = sample.threads;
  }
  const bool has_killed =
      enforce(commands, threads, threads_, {Resource::processes, process_limit_});
  if (!has_killed && memory_limit_ > 0 && total_of(memory) > memory_limit_) {
    for (auto& [id, amount] : memory) {
      amount = sample_of(commands.at(id), true).memory;
    }
    enforce(commands, memory, memory_, {Resource::memory, memory_limit_});
  }
  const bool is_growing = total_of(memory) > total_of(memory_) + probes::bytes_per_mib ||
                          total_of(threads) > total_of(threads_);
  memory_ = std::move(memory);
  threads_ = std::move(threads);
  const Clock::duration pause =
      is_growing ? Clock::duration() : (Clock::now() - started) * sampling_share;
  due_ = Clock::now() + std::clamp<Clock::duration>(pause, shortest_interval, longest_interval);
}

/// The largest command may be a server that has done nothing new, so growth decides.
bool LimitGuard::enforce(Commands& commands, const Amounts& amounts, const Amounts& earlier,
                         Overrun overrun) {
  const std::uint64_t total = total_of(amounts);
  if (overrun.limit == 0 || total <= overrun.limit) return false;
  const auto& [offender, amount] = *std::ranges::max_element(amounts, {}, [&](const auto& entry) {
    const std::uint64_t before = earlier.contains(entry.first) ? earlier.at(entry.first) : 0;
    return std::pair(entry.second - std::min(entry.second, before), entry.second);
  });
  overrun.used_by_others = total - amount;
  commands.at(offender).kill(overrun);
  return true;
}

std::string LimitGuard::describe_usage(const Commands& commands) const {
  Sample total;
  std::uint64_t ticks = cpu_ticks_of(::getpid());
  for (const auto& [id, command] : commands) {
    const Sample sample = sample_of(command, true);
    total = {total.memory + sample.memory, total.threads + sample.threads};
    ticks += cpu_ticks_of(command.pid());
    probes::visit_processes(command.pid(), [&](const probes::Process& process, size_t) {
      ticks += cpu_ticks_of(process.pid);
      return true;
    });
  }
  const std::uint64_t cpus = available_cpus();
  wire::Writer fields;
  fields.number(total.memory).number(total.threads);
  fields.number(ticks * 1000 / static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK)));
  return fields.number(cpu_limit_ == 0 ? cpus : std::min(cpus, cpu_limit_)).bytes();
}

}  // namespace galley::sandbox::executor
