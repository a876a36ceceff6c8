#include "policy/landing.hpp"

namespace galley::policy {

bool may_land_unasked(const LandingCandidate& change, const LandingSituation& situation) {
  // A command that was stopped, or that still runs, may have done only half of its work.
  if (situation.was_stopped || situation.is_command_running) return false;
  if (change.is_protected || change.has_conflict || change.is_incomplete) return false;
  // An undo can take back a file, but not what that file has run outside the sandbox.
  if (change.runs_by_itself || change.needs_answer) return false;

  if (!situation.automatic_since || !lands_at_once(situation.mode, situation.categories))
    return false;
  return !change.created || *change.created >= *situation.automatic_since;
}

bool lands_at_once(Mode mode, const Categories& categories) {
  return mode == Mode::bypass ||
         (is_reviewed(mode) && categories.filesystem == Permission::automatic);
}

}  // namespace galley::policy
