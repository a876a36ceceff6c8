#include "galley/sandbox/access_requests.hpp"

#include <algorithm>
#include <utility>

namespace galley::sandbox {
namespace {

constexpr size_t waiting_limit = 256;
constexpr size_t report_limit = 20;

}  // namespace

AccessRequests::Answerer::Answerer(AccessRequests& requests, Decide decide) : requests_(requests) {
  const std::lock_guard lock(requests.mutex_);
  thread_ = std::jthread([&requests, decide = std::move(decide)](const std::stop_token& stop) {
    requests.answer_until(stop, decide);
  });
  ++requests.answerers_;
}

AccessRequests::Answerer::~Answerer() {
  thread_.request_stop();
  thread_.join();
  requests_.remove_answerer();
}

AccessRequests::Ticket AccessRequests::submit(AccessRequest request) {
  const std::lock_guard lock(mutex_);
  const auto* destination = std::get_if<Destination>(&request);
  for (const Entry& entry : waiting_) {
    const auto* other = std::get_if<Destination>(&entry.request);
    if (destination != nullptr && other != nullptr && *other == *destination) return entry.state;
  }
  if (answerers_ == 0 || waiting_.size() >= waiting_limit)
    return std::make_shared<std::atomic<State>>(State::unasked);
  waiting_.push_back({std::move(request), std::make_shared<std::atomic<State>>(State::waiting)});
  changed_.notify_all();
  return waiting_.back().state;
}

void AccessRequests::answer_until(const std::stop_token& stop, const Answerer::Decide& decide) {
  std::unique_lock lock(mutex_);
  const auto has_work = [this] { return !waiting_.empty() && !asking_since_; };
  while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    const Entry entry = waiting_.front();
    const Clock::time_point started = Clock::now();
    asking_since_ = started;
    lock.unlock();
    const State answer = decide(entry.request, stop);
    lock.lock();
    asking_since_.reset();
    time_spent_ += Clock::now() - started;
    *entry.state = answer;
    if (answer != State::waiting) waiting_.pop_front();
    changed_.notify_all();
  }
}

void AccessRequests::remove_answerer() {
  const std::lock_guard lock(mutex_);
  if (--answerers_ > 0) return;
  for (const Entry& entry : std::exchange(waiting_, {})) {
    *entry.state = State::withdrawn;
    const auto* destination = std::get_if<Destination>(&entry.request);
    if (destination != nullptr && withdrawn_.size() < report_limit)
      withdrawn_.push_back(*destination);
  }
}

std::chrono::nanoseconds AccessRequests::time_spent_asking() const {
  const std::lock_guard lock(mutex_);
  return asking_since_ ? time_spent_ + (Clock::now() - *asking_since_) : time_spent_;
}

std::vector<Destination> AccessRequests::take_withdrawn() {
  const std::lock_guard lock(mutex_);
  return std::exchange(withdrawn_, {});
}

void AccessRequests::report_ssh_failure(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (ssh_failures_.size() < report_limit && std::ranges::count(ssh_failures_, reason) == 0)
    ssh_failures_.push_back(reason);
}

std::vector<std::string> AccessRequests::take_ssh_failures() {
  const std::lock_guard lock(mutex_);
  return std::exchange(ssh_failures_, {});
}

void AccessRequests::report_server_login(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(server_logins_, name) == 0) server_logins_.push_back(name);
}

std::vector<std::string> AccessRequests::take_server_logins() {
  const std::lock_guard lock(mutex_);
  return std::exchange(server_logins_, {});
}

}  // namespace galley::sandbox
