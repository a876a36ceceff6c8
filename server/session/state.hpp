#pragma once

#include <atomic>
#include <set>

#include "conversation/conversation.hpp"
#include "session/catalog.hpp"
#include "session/shared_categories.hpp"
#include "session/subagents.hpp"
#include "session/workspace.hpp"

namespace galley::session {

/// A string that any thread may get or set.
class SharedText {
 public:
  std::string get() const {
    const std::lock_guard lock(mutex_);
    return text_;
  }
  void set(std::string text) {
    const std::lock_guard lock(mutex_);
    text_ = std::move(text);
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

/// What a session has in common with its sub-agents.
struct Shared {
  /// The user can change these three at any moment, with no lock.
  std::atomic<policy::Mode> mode;
  SharedCategories categories;
  SharedText model_choice;
  /// Lasts though the user may switch back before the next step: what waited meanwhile still does.
  std::atomic<bool> has_chosen_review = false;

  bool approves_edits = false;
  /// Those that the user's answers have added.
  std::vector<policy::Rule> rules;
  sandbox::Reach fetch_reach;
  std::set<std::string> refused_hosts;
  /// Since when changes land unasked. It is only ever set while none waits for a review.
  std::optional<changes::Time> landing_since;
  /// The revisions that were reported as unable to land.
  std::set<std::string> held_back;

  /// Call after the user has set the mode or a category.
  void note_choice() {
    if (!policy::lands_at_once(mode, categories)) has_chosen_review = true;
  }
  void heed_choice() {
    if (has_chosen_review.exchange(false)) landing_since.reset();
  }
};

/// What a session or a sub-agent keeps from step to step. It is touched with the draft's mutex
/// held.
struct State {
  explicit State(const Options& options);
  /// A sub-agent's.
  State(State& session, std::string agent_name);

  /// From now on the session is in the store. The first title stays.
  void keep(std::string_view title);
  /// Adopts each category that the configuration has changed since `before`.
  void follow_config(const policy::Categories& before);
  void reload_config();
  /// Throws if the session is one that can only read.
  void require_writable() const;
  /// The same, and if the draft cannot be decided on just now.
  void require_decidable() const;
  /// Catches up with the agent and the user, unless that would disturb another session's command.
  void sync();
  /// The same for the editor's unsaved text.
  void look_at_buffers();

  SessionRecord record;
  std::shared_ptr<Workspace> shared_workspace;
  Workspace& workspace;
  conversation::Conversation conversation;
  std::shared_ptr<Shared> shared;
  tools::ToolContext bench;
  bool is_kept;
  /// Why it can only read. Empty if it can write.
  const std::string restraint;

  bool outlasts_turns = false;

  /// Set for a sub-agent.
  State* parent = nullptr;
  std::string name;
  /// One that was started in a read-only mode stays in it, whatever becomes of its session.
  std::optional<policy::Mode> fixed_mode;

  /// The choice that `model` stands for.
  std::string connected_choice;
  bool has_failed_to_connect = false;
  std::unique_ptr<model::Model> model;
  /// What an overflow has taught, or zero.
  std::int64_t learnt_context = 0;
  /// Empty until the first request.
  std::vector<model::ToolSpec> tools;

  /// Limits the running turn, if there is one.
  Countdown* turn_clock = nullptr;
  /// Last, so that they are gone before anything that they use.
  Subagents subagents{*this};
};

/// Lets other sessions use the draft while this one waits for something slow.
class Unlocked {
 public:
  explicit Unlocked(State& state) : mutex_(state.workspace.draft().mutex()) { mutex_.unlock(); }
  ~Unlocked() { mutex_.lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  std::recursive_mutex& mutex_;
};

/// Puts a question to the user, whose time does not count as the turn's.
template <typename Question>
auto wait_for_user(State& state, const Question& question) {
  std::optional<Countdown::Pause> pause;
  if (state.turn_clock != nullptr) pause.emplace(*state.turn_clock);
  const Unlocked unlocked(state);
  return question();
}

}  // namespace galley::session
