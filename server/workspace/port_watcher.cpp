#include "workspace/port_watcher.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <iterator>

namespace galley::workspace {
namespace {

using sandbox::Port;

constexpr auto port_poll_interval = std::chrono::milliseconds(500);
/// A test suite in the background can open any number of ports.
constexpr size_t ports_per_command = 5;
/// From here on, the system hands out numbers to programs that ask for any free port.
constexpr Port first_ephemeral_port = 32768;

std::string url_at(Port port) {
  return fmt::format("http://localhost:{}", port);
}

/// An ephemeral port is mostly for a tool's own workers, or for one test. It counts only if the
/// command has no other, and if it was there at the last look too.
std::set<Port> ports_worth_showing(const std::set<Port>& ports, const std::set<Port>& before) {
  std::set<Port> shown(ports.begin(), ports.lower_bound(first_ephemeral_port));
  if (shown.empty())
    std::ranges::set_intersection(ports, before, std::inserter(shown, shown.end()));
  while (shown.size() > ports_per_command) {
    shown.erase(std::prev(shown.end()));
  }
  return shown;
}

}  // namespace

PortWatcher::Subscription::Subscription(PortWatcher& watcher, Listener listener)
    : watcher_(watcher), entry_(watcher.listeners_.update([&](std::list<Listener>& listeners) {
        return listeners.insert(listeners.end(), std::move(listener));
      })) {}

PortWatcher::Subscription::~Subscription() {
  watcher_.listeners_.update([this](std::list<Listener>& listeners) { listeners.erase(entry_); });
}

PortWatcher::PortWatcher(process::Jobs& jobs, sandbox::Sandbox& sandbox)
    : jobs_(jobs), sandbox_(sandbox) {
  jobs_.set_start_listener([this] { next_poll_.start(port_poll_interval / 2); });
}

PortWatcher::~PortWatcher() {
  jobs_.set_start_listener({});
}

void PortWatcher::poll() {
  const process::Jobs::JobMap running = jobs_.running_jobs();
  if (!running.empty()) next_poll_.start(port_poll_interval);
  watched_.update([&](WatchedJobs& all) {
    std::erase_if(all, [&](const auto& entry) { return !running.contains(entry.first); });
  });
  for (const auto& [id, job] : running) {
    try {
      const std::set<Port> ports = job->listening_ports();
      const std::set<Port> fresh = watched_.update(
          [&, job_id = id](WatchedJobs& all) { return all[job_id].update(ports, announced_); });
      announce(fresh, job->command().arguments.back());
    } catch (const std::exception& failure) {
      spdlog::warn("cannot report the ports of a background command: {}", failure.what());
    }
  }
}

std::set<Port> PortWatcher::Watched::update(const std::set<Port>& ports,
                                            std::set<Port>& announced) {
  shown = ports_worth_showing(ports, last_seen);
  last_seen = ports;
  is_server = is_server || !shown.empty();
  std::set<Port> fresh;
  for (const Port port : shown) {
    if (announcements == ports_per_command || !announced.insert(port).second) continue;
    ++announcements;
    fresh.insert(port);
  }
  return fresh;
}

void PortWatcher::announce(const std::set<Port>& ports, const std::string& script) {
  for (const Port port : ports) {
    const ListeningPort listening = describe(port);
    listeners_.update([&](std::list<Listener>& listeners) {
      for (const Listener& listener : listeners) {
        listener(listening, script);
      }
    });
  }
}

ListeningPort PortWatcher::describe(Port port) const {
  const std::optional<Port> outside = sandbox_.forwarded(port);
  return {port, outside ? url_at(*outside) : ""};
}

std::vector<ListeningPort> PortWatcher::ports_of(std::int64_t job_id) const {
  const std::set<Port> shown = watched_.read([&](const WatchedJobs& all) {
    return all.contains(job_id) ? all.at(job_id).shown : std::set<Port>();
  });
  std::vector<ListeningPort> ports;
  ports.reserve(shown.size());
  for (const Port port : shown) {
    ports.push_back(describe(port));
  }
  return ports;
}

bool PortWatcher::has_server() const {
  return watched_.read([](const WatchedJobs& all) {
    return std::ranges::any_of(all, [](const auto& entry) { return entry.second.is_server; });
  });
}

std::string PortWatcher::forward(Port port) {
  return url_at(sandbox_.forward(port));
}

}  // namespace galley::workspace
