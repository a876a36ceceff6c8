#pragma once

#include "agent/context.hpp"
#include "agent/mask_guard.hpp"
#include "frontend/frontend.hpp"
#include "review/reading/origins.hpp"

namespace galley::agent {

/// What a call that has just ended contributes to `policy::LandingSituation`.
struct LandingRequest {
  bool was_stopped = false;
};

/// Whose calls they are. A guest has none of Galley's file tools with which to redo a change.
enum class Worker : std::uint8_t { own_agent, guest };

/// Records what an agent's calls have changed, and lands what may land unasked. It tells the model
/// of whatever went otherwise than it would expect. Only the agent's thread calls it.
class ChangeRecorder {
 public:
  explicit ChangeRecorder(const AgentContext& context, Worker worker = Worker::own_agent)
      : context_(context), worker_(worker) {}

  /// Call it before a call that may write, or before a guest's turn.
  void begin_calls() { origins_.begin(context_.workspace.lock()); }
  /// The next `record_and_land` stores this call as the origin of what it finds.
  void end_call(const frontend::Call& call, std::vector<tools::Edit> edits);
  /// Call it before a command that may write. The next `record_and_land` ends that command.
  void begin_command();
  /// Returns false if a landing failed, which the user and the model have then been told.
  bool record_and_land(const LandingRequest& request, frontend::Frontend& frontend);
  /// Takes back the masks that background commands have written, before a review lists them.
  void check_for_masks();
  /// Tells the model of each conflict that it has not heard of.
  void mention_conflicts();
  /// For a guest that has begun a new session, and so has heard of none.
  void forget_conflicts();
  /// Ends each conflict whose lines a guest has rewritten since it was shown the user's text.
  void adopt_redone_changes();

 private:
  void record_and_land(const workspace::LockedWorkspace& locked, const LandingRequest& request);
  policy::LandingSituation landing_situation(const changes::Draft& draft,
                                             const LandingRequest& request) const;
  void check_with_language_servers();
  void take_back_masks(changes::Draft& draft);
  std::string name_of(const changes::Change& change) const;
  void mention_conflict(const changes::Change& change);
  std::string offer_redo_to_guest(const sandbox::Place& place);
  void mention_held_back(const changes::Draft& draft,
                         const std::vector<changes::Outcome>& outcomes);

  const AgentContext& context_;
  const Worker worker_;
  MaskGuard mask_guard_;
  review::OriginRecorder origins_{context_.workspace, worker_ == Worker::guest};
  bool has_begun_command_ = false;
  /// The revisions of the changes that the model knows could not land.
  std::set<std::string> held_back_;
  /// The revisions of the conflicts that it knows of, and that still are conflicts.
  std::set<std::string> conflicts_;
  /// The draft's revisions at the last look for conflicts, and at the language servers' last check.
  std::uint64_t mentioned_revision_ = 0;
  std::uint64_t checked_revision_ = 0;
  std::map<sandbox::Place, changes::RedoOffer> redo_offers_;
};

}  // namespace galley::agent
