#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "lsp/analysis.hpp"
#include "lsp/closed_paths.hpp"

namespace galley::lsp {

using Reply = std::function<void(Answer)>;
using FindClosed = std::function<ClosedPaths(const std::stop_token& stop)>;

/// The thread that does all the waiting for one server. It starts the server when there is work,
/// and again after a failure, up to three times. Any thread may call it.
class Worker {
 public:
  /// `on_checked` gets the result of each check, on the worker's thread.
  Worker(Installed server, Project& project, FileFilter is_wanted, FindClosed find_closed,
         std::function<void(Problems)> on_checked);
  /// Stops the server, and answers the queries that wait.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Queues a check, in place of one that has yet to begin.
  void check(DraftState draft);
  void ask(Query query, Reply reply);
  /// Once a wait has been in vain, later ones return at once until the server has caught up.
  void wait_for_check(std::chrono::steady_clock::time_point deadline, const std::stop_token& stop);
  bool is_checking() const;
  /// Such as "running", or why it is not.
  std::string state() const;

 private:
  /// A server is started again when any of these changes. No list says which files an install has
  /// written, and servers take up new settings late or never.
  struct StartState {
    std::string packages;
    Stamps settings;
    ClosedPaths closed;

    bool operator==(const StartState&) const = default;
  };

  void work(const std::stop_token& stop);
  void run_check(const DraftState& draft, const std::stop_token& stop);
  Answer run_query(const Query& query, const std::stop_token& stop);
  Analysis& analysis(const DraftState& draft, const std::stop_token& stop);
  std::string fail(const std::string& reason, const std::stop_token& stop);

  const Installed server_;
  Project& project_;
  const FileFilter is_wanted_;
  const FindClosed find_closed_;
  const std::function<void(Problems)> on_checked_;
  /// Only the worker's thread uses these three.
  std::unique_ptr<Analysis> analysis_;
  StartState started_with_;
  int failures_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<DraftState> next_check_;
  std::deque<std::pair<Query, Reply>> queries_;
  bool is_checking_ = false;
  bool is_behind_ = false;
  std::string state_ = "starting";
  std::jthread thread_;
};

}  // namespace galley::lsp
