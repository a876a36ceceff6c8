#include "limits/watched.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

namespace galley::sandbox {
namespace {

constexpr int lowest_priority = 19;
constexpr size_t smallest_slowed_command = 16;

/// No build keeps this many processes waiting for a processor, unless it has no bound at all.
std::uint64_t runnable_threads_limit() {
  static const std::uint64_t size = std::max(64U, 8 * std::thread::hardware_concurrency());
  return size;
}

/// A fork bomb would otherwise starve the user's programs, and the watchdog too.
void lower_priority(const std::vector<probes::Process>& processes) {
  std::set<int> done = {::getpgrp()};
  for (const probes::Process& process : processes) {
    const int group = ::getpgid(process.pid);
    if (group > 1 && done.insert(group).second)
      ::setpriority(PRIO_PGRP, static_cast<id_t>(group), lowest_priority);
  }
}

}  // namespace

std::vector<probes::Process> Watched::list_processes(std::uint64_t most) const {
  std::vector<probes::Process> listed;
  const int root = pid;
  if (root == 0) return listed;
  std::uint64_t threads = 0;
  bool is_crowd = false;
  // Reading each process of a fork bomb would take too long, so those found count at once.
  probes::visit_processes(root, [&](const probes::Process& process, size_t waiting) {
    listed.push_back(process);
    threads += process.threads;
    if (most == 0) return true;
    // A fork bomb doubles each time that this thread waits its turn, so the machine is asked anew.
    const bool is_suspect = !is_crowd && listed.size() + waiting > smallest_slowed_command;
    if (is_suspect && listed.size() % 4 == 1 &&
        probes::runnable_threads() > runnable_threads_limit()) {
      is_crowd = true;
      lower_priority(listed);
    }
    if (threads + waiting <= most) return true;
    listed.back().threads += waiting;
    return false;
  });
  return listed;
}

void Watched::stop_for(const Overrun& overrun) {
  {
    const std::lock_guard lock(mutex_);
    if (!overrun_) overrun_ = overrun;
  }
  stop.request_stop();
}

std::optional<Overrun> Watched::overrun() const {
  const std::lock_guard lock(mutex_);
  return overrun_;
}

void Watched::kill_groups(const std::vector<probes::Process>& listed) const {
  if (pid == 0) return;
  // The reaper has to live until the others are gone. It does, since it is alone in its group.
  std::set<int> done = {::getpgrp()};
  for (const probes::Process& process : listed) {
    const int group = ::getpgid(process.pid);
    if (group > 1 && done.insert(group).second) ::kill(-group, SIGKILL);
  }
}

std::uint64_t threads_of(const std::vector<probes::Process>& processes) {
  std::uint64_t threads = 0;
  for (const probes::Process& process : processes) {
    threads += process.threads;
  }
  return threads;
}

std::uint64_t memory_of(const std::vector<probes::Process>& processes, std::uint64_t files) {
  std::uint64_t own = 0;
  std::uint64_t shared = 0;
  for (const probes::Process& process : processes) {
    own += process.private_bytes;
    shared += process.shared_bytes;
  }
  return own + std::max(shared, files);
}

std::uint64_t exact_memory_of(std::vector<probes::Process> processes, std::uint64_t files) {
  if (processes.size() > 1)
    std::ranges::transform(processes, processes.begin(), probes::with_proportional_memory);
  return memory_of(processes, files);
}

std::uint64_t activity_of(const std::vector<probes::Process>& processes) {
  std::uint64_t activity = 0;
  for (const probes::Process& process : processes) {
    activity += static_cast<std::uint64_t>(process.pid) + process.context_switches;
  }
  return activity;
}

}  // namespace galley::sandbox
