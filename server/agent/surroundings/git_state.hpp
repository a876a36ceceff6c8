#pragma once

#include <future>

#include "agent/context.hpp"

namespace galley::agent {

/// A root, and the repository that it is in.
struct RootInRepository {
  std::string root;
  std::string worktree;
  std::string git_folder;
};

/// Tells the model, for one turn, of each root's branch and status as the draft has them. Git runs
/// read-only in the sandbox, since a repository's config can name programs. So without a sandbox
/// the model is told only the branch. Only the agent's thread calls it.
class GitState {
 public:
  /// `is_slow` outlasts the turn. It is set once git has kept a request waiting for too long.
  GitState(const AgentContext& context, bool& is_slow) : context_(context), is_slow_(is_slow) {}
  ~GitState() { stop_.request_stop(); }
  GitState(const GitState&) = delete;
  GitState& operator=(const GitState&) = delete;

  /// Call it before the turn's first message.
  void begin(const std::stop_token& stop);
  /// Whether the status has to wait until a mirror's copy has been made.
  bool waits_for_copy() const { return waits_for_copy_; }
  /// Starts git if it can run. In a small repository this waits for the status, and tells it.
  void read_status(const std::stop_token& stop);
  /// Tells a status that has come since. Call it before each later message.
  void tell_status_if_ready();

 private:
  /// Git's output for each root, or nothing where it has failed.
  using Statuses = std::vector<std::optional<std::string>>;

  void tell_status(const RootInRepository& place, const std::optional<std::string>& output);

  const AgentContext& context_;
  bool& is_slow_;
  std::vector<RootInRepository> places_;
  bool waits_for_copy_ = false;
  /// The turn's first message has gone without the status.
  bool is_late_ = false;
  std::stop_source stop_;
  /// Destroying it waits for its thread.
  std::future<Statuses> statuses_;
};

}  // namespace galley::agent
