#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>

#include "base/synchronized.hpp"
#include "process/saved_output.hpp"
#include "process/service.hpp"

namespace galley::process {

struct JobReport {
  /// What the command has printed since the last report.
  std::string output;
  /// Unset while the command runs.
  std::optional<sandbox::Outcome> outcome;
};

/// A background command and its unread output. Destroying it stops the command. Any thread may
/// call it.
class Job {
 public:
  Job(Launcher& launcher, sandbox::Command command, OutputFolder folder);

  const sandbox::Command& command() const { return service_.command(); }
  bool is_running() const;
  std::set<sandbox::Port> listening_ports() const;
  /// Waits up to `timeout` for output, or for the command to end.
  JobReport report(std::chrono::milliseconds timeout, const std::stop_token& stop);
  /// Returns once the command and all that it started are gone.
  void stop() { service_.stop(); }
  void request_stop() { service_.request_stop(); }

 private:
  sandbox::Command reporting_its_ports(sandbox::Command command);
  void record(std::string_view output, std::optional<sandbox::Outcome> outcome);

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  CommandOutput unread_;
  std::optional<sandbox::Outcome> outcome_;
  /// This is empty until the command has started.
  Synchronized<sandbox::PortLister> list_ports_;
  Service service_;
};

/// Owns a workspace's background commands, by id. Any thread may call it, and only `stop_all` waits
/// for a process.
class Jobs {
 public:
  static constexpr size_t limit = 16;
  using JobMap = std::map<std::int64_t, std::shared_ptr<Job>>;

  /// Sets who is told of each new job. The listener must not call this object.
  void set_start_listener(std::function<void()> listener);
  /// Returns the new job's id. Throws if `limit` jobs are running.
  std::int64_t start(Launcher& launcher, sandbox::Command command, OutputFolder folder = {});
  /// Throws for an unknown id, listing the running jobs.
  std::shared_ptr<Job> at(std::int64_t id) const;
  /// The running jobs that have at least this access.
  JobMap running_jobs(sandbox::Access least = sandbox::Access::read_only) const;
  /// Describes each running job as "id: command".
  std::vector<std::string> running() const;
  /// The script of each running job, by id.
  std::map<std::int64_t, std::string> commands() const;
  /// Returns whether the job was running.
  bool request_stop(std::int64_t id) const;
  /// Stops the jobs that have at least this access, and returns how many there were.
  size_t stop_all(sandbox::Access least) const;

 private:
  mutable std::mutex mutex_;
  JobMap jobs_;
  std::function<void()> start_listener_;
  std::int64_t last_id_ = 0;
};

}  // namespace galley::process
