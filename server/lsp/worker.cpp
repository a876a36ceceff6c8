#include "lsp/worker.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::lsp {
namespace {

constexpr int failure_limit = 3;
constexpr size_t waiting_query_limit = 16;
constexpr size_t reason_limit = 300;

}  // namespace

Worker::Worker(Installed server, Project& project, FileFilter is_wanted, FindClosed find_closed,
               std::function<void(Problems)> on_checked)
    : server_(std::move(server)),
      project_(project),
      is_wanted_(std::move(is_wanted)),
      find_closed_(std::move(find_closed)),
      on_checked_(std::move(on_checked)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

Worker::~Worker() {
  thread_.request_stop();
  thread_.join();
  for (const auto& [query, reply] : queries_) {
    reply({.failure = "The language server was stopped."});
  }
}

void Worker::check(DraftState draft) {
  const std::lock_guard lock(mutex_);
  next_check_ = std::move(draft);
  is_checking_ = true;
  changed_.notify_all();
}

void Worker::ask(Query query, Reply reply) {
  std::unique_lock lock(mutex_);
  if (queries_.size() == waiting_query_limit) {
    lock.unlock();
    return reply({.failure = "The language server is busy."});
  }
  queries_.emplace_back(std::move(query), std::move(reply));
  changed_.notify_all();
}

void Worker::wait_for_check(std::chrono::steady_clock::time_point deadline,
                            const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!is_behind_)
    is_behind_ = !changed_.wait_until(lock, stop, deadline, [this] { return !is_checking_; });
}

bool Worker::is_checking() const {
  const std::lock_guard lock(mutex_);
  return is_checking_;
}

std::string Worker::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Worker::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_work = [this] { return next_check_ || !queries_.empty(); };
  while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    if (!queries_.empty()) {
      const auto [query, reply] = std::move(queries_.front());
      queries_.pop_front();
      lock.unlock();
      reply(run_query(query, stop));
      lock.lock();
    } else if (const auto draft = std::exchange(next_check_, std::nullopt)) {
      lock.unlock();
      run_check(*draft, stop);
      lock.lock();
      is_checking_ = next_check_.has_value();
      is_behind_ = is_behind_ && is_checking_;
      changed_.notify_all();
    }
  }
  lock.unlock();
  analysis_.reset();
}

void Worker::run_check(const DraftState& draft, const std::stop_token& stop) {
  Problems found;
  try {
    if (failures_ < failure_limit) found = analysis(draft, stop).check(draft);
  } catch (const std::exception& failure) {
    fail(failure.what(), stop);
  }
  if (!stop.stop_requested()) on_checked_(std::move(found));
}

Answer Worker::run_query(const Query& query, const std::stop_token& stop) {
  const std::string& name = server_.settings.name;
  if (failures_ == failure_limit) return {.failure = fmt::format("{} {}", name, state())};
  try {
    const DraftState draft = project_.draft_state();
    return analysis(draft, stop).ask(query, draft);
  } catch (const Refused& refusal) {
    const std::string reason = shorten(project_.mask(refusal.what()), reason_limit);
    return {.failure = fmt::format("{} cannot do that: {}", name, reason)};
  } catch (const std::exception& failure) {
    return {.failure = fmt::format("{} {}", name, fail(failure.what(), stop))};
  }
}

Analysis& Worker::analysis(const DraftState& draft, const std::stop_token& stop) {
  const auto start_state = [&] {
    return StartState{draft.packages, changed_settings(server_, draft), find_closed_(stop)};
  };
  if (analysis_ && start_state() == started_with_) return *analysis_;
  analysis_.reset();
  project_.prepare(stop);
  started_with_ = start_state();
  analysis_ =
      std::make_unique<Analysis>(server_, project_, is_wanted_, started_with_.closed.paths, stop);
  const std::lock_guard lock(mutex_);
  state_ = "running";
  return *analysis_;
}

/// Returns the reason as it may be shown.
std::string Worker::fail(const std::string& reason, const std::stop_token& stop) {
  analysis_.reset();
  std::string shown = shorten(to_utf8(project_.mask(reason)), reason_limit);
  std::ranges::replace(shown, '\n', ' ');
  shown = visible_line(shown);
  if (stop.stop_requested()) return shown;
  try {
    if (++failures_ == 1)
      project_.tell_user(fmt::format("The language server {} {}", server_.settings.name, shown));
  } catch (const std::exception& failure) {
    spdlog::warn("cannot report a language server's failure: {}", failure.what());
  }
  const std::lock_guard lock(mutex_);
  state_ = shown + (failures_ == failure_limit ? " (not started again until /reload)" : "");
  return shown;
}

}  // namespace galley::lsp
