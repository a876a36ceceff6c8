#include "process/jobs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::process {
namespace {

/// Beyond this many jobs, the oldest that have ended are forgotten.
constexpr size_t remembered_jobs = 64;

}  // namespace

Job::Job(Launcher& launcher, sandbox::Command command, OutputFolder folder)
    : unread_(std::move(folder)),
      service_(launcher, reporting_its_ports(std::move(command)),
               {.on_output = [this](std::string_view output) { record(output, std::nullopt); },
                .on_exit = [this](const Exit& exit) { record(exit.start_error, exit.outcome); }}) {}

sandbox::Command Job::reporting_its_ports(sandbox::Command command) {
  command.watch_ports = [this](sandbox::PortLister list) {
    list_ports_.update([&](sandbox::PortLister& own) { own = std::move(list); });
  };
  return command;
}

std::set<sandbox::Port> Job::listening_ports() const {
  const sandbox::PortLister list = list_ports_.get();
  return list && is_running() ? list() : std::set<sandbox::Port>();
}

void Job::record(std::string_view output, std::optional<sandbox::Outcome> outcome) {
  const std::lock_guard lock(mutex_);
  unread_.append(output);
  outcome_ = outcome;
  changed_.notify_all();
}

bool Job::is_running() const {
  const std::lock_guard lock(mutex_);
  return !outcome_;
}

JobReport Job::report(std::chrono::milliseconds timeout, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, stop, timeout, [&] { return outcome_ || !unread_.empty(); })) {
    // Output comes in bursts, and an exit right after the last.
    changed_.wait_for(lock, stop, std::chrono::milliseconds(50),
                      [&] { return outcome_.has_value(); });
  }
  return {unread_.take(), outcome_};
}

void Jobs::set_start_listener(std::function<void()> listener) {
  const std::lock_guard lock(mutex_);
  start_listener_ = std::move(listener);
}

std::int64_t Jobs::start(Launcher& launcher, sandbox::Command command, OutputFolder folder) {
  const std::lock_guard lock(mutex_);
  const auto is_running = [](const auto& entry) { return entry.second->is_running(); };
  if (std::ranges::count_if(jobs_, is_running) == limit)
    throw Error("{} commands are running already. Stop one with shell_stop.", limit);
  std::erase_if(jobs_, [&](const auto& entry) {
    return jobs_.size() > remembered_jobs && !is_running(entry);
  });
  jobs_.emplace(++last_id_, std::make_shared<Job>(launcher, std::move(command), std::move(folder)));
  if (start_listener_) start_listener_();
  return last_id_;
}

std::shared_ptr<Job> Jobs::at(std::int64_t id) const {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = jobs_.find(id); found != jobs_.end()) return found->second;
  }
  throw Error("There is no background command {}. Running: [{}]", id, fmt::join(running(), "; "));
}

Jobs::JobMap Jobs::running_jobs(sandbox::Access least) const {
  const std::lock_guard lock(mutex_);
  JobMap found;
  for (const auto& [id, job] : jobs_) {
    if (job->command().access >= least && job->is_running()) found[id] = job;
  }
  return found;
}

std::vector<std::string> Jobs::running() const {
  std::vector<std::string> lines;
  for (const auto& [id, script] : commands()) {
    lines.push_back(fmt::format("{}: {}", id, shorten(script, 80)));
  }
  return lines;
}

std::map<std::int64_t, std::string> Jobs::commands() const {
  std::map<std::int64_t, std::string> scripts;
  for (const auto& [id, job] : running_jobs()) {
    scripts[id] = job->command().arguments.back();
  }
  return scripts;
}

bool Jobs::request_stop(std::int64_t id) const {
  const JobMap jobs = running_jobs();
  if (!jobs.contains(id)) return false;
  jobs.at(id)->request_stop();
  return true;
}

size_t Jobs::stop_all(sandbox::Access least) const {
  const JobMap jobs = running_jobs(least);
  for (const auto& [id, job] : jobs) {
    job->stop();
  }
  return jobs.size();
}

}  // namespace galley::process
