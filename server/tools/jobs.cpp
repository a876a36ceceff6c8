#include "tools/jobs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {
namespace {

constexpr size_t kept_limit = 64;

}  // namespace

Job::Job(sandbox::Sandbox& sandbox, sandbox::Command command)
    : command_(std::move(command)),
      thread_([this, &sandbox] { run(sandbox, stop_.get_token()); }) {}

void Job::run(sandbox::Sandbox& sandbox, const std::stop_token& stop) {
  sandbox::Outcome outcome{.status = 1};
  try {
    outcome = sandbox.run(command_, [this](std::string_view output) { take(output); }, stop);
  } catch (const std::exception& failure) {
    take(failure.what());
  }
  const std::lock_guard lock(mutex_);
  outcome_ = outcome;
  changed_.notify_all();
}

void Job::take(std::string_view output) {
  const std::lock_guard lock(mutex_);
  unread_.append(output);
  changed_.notify_all();
}

bool Job::is_running() const {
  const std::lock_guard lock(mutex_);
  return !outcome_;
}

JobReport Job::report(std::chrono::milliseconds patience, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, stop, patience, [&] { return outcome_ || !unread_.empty(); })) {
    // Output comes in bursts, and an exit right after the last.
    changed_.wait_for(lock, stop, std::chrono::milliseconds(50),
                      [&] { return outcome_.has_value(); });
  }
  return {std::exchange(unread_, BoundedOutput()).text(), outcome_};
}

void Job::stop() {
  request_stop();
  std::call_once(joined_, [this] { thread_.join(); });
}

std::int64_t Jobs::start(sandbox::Sandbox& sandbox, sandbox::Command command) {
  if (running().size() == limit)
    throw Error("{} commands are running already. Stop one with shell_stop.", limit);
  const std::lock_guard lock(mutex_);
  std::erase_if(jobs_, [&](const auto& job) {
    return jobs_.size() > kept_limit && !job.second->is_running();
  });
  jobs_.emplace(++last_id_, std::make_unique<Job>(sandbox, std::move(command)));
  return last_id_;
}

Job& Jobs::at(std::int64_t id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = jobs_.find(id); found != jobs_.end()) return *found->second;
  throw Error("There is no background command {}. Running: [{}]", id, fmt::join(running(), "; "));
}

std::vector<std::string> Jobs::running() const {
  std::vector<std::string> lines;
  for (const auto& [id, script] : commands()) {
    lines.push_back(fmt::format("{}: {}", id, shorten(script, 80)));
  }
  return lines;
}

std::map<std::int64_t, std::string> Jobs::commands() const {
  const std::lock_guard lock(mutex_);
  std::map<std::int64_t, std::string> scripts;
  for (const auto& [id, job] : jobs_) {
    if (job->is_running()) scripts[id] = job->command().arguments.back();
  }
  return scripts;
}

bool Jobs::request_stop(std::int64_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end() || !found->second->is_running()) return false;
  found->second->request_stop();
  return true;
}

bool Jobs::any_writes() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(jobs_, [](const auto& job) {
    return job.second->command().access != sandbox::Access::read_only && job.second->is_running();
  });
}

size_t Jobs::stop_all(sandbox::Access least) {
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  for (const auto& [id, job] : jobs_) {
    if (job->command().access < least || !job->is_running()) continue;
    job->stop();
    ++count;
  }
  return count;
}

}  // namespace galley::tools
