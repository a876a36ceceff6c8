#pragma once

#include <optional>

#include "galley/sandbox/tree.hpp"
#include "policy/categories.hpp"
#include "policy/mode.hpp"

namespace galley::policy {

/// The facts about one change that decide whether it lands unasked.
struct LandingCandidate {
  bool is_protected = false;
  /// The user's editor, shell or git would run it, as with `.envrc`.
  bool runs_by_itself = false;
  bool has_conflict = false;
  /// Output that a running command has open, or that was built without the user's own copy.
  bool is_incomplete = false;
  /// The user has taken it back once, by an undo, a rewind or a rejection.
  bool needs_answer = false;
  /// Set for ignored output and for what used to be such, which no review has listed as waiting.
  std::optional<sandbox::Time> created;
};

/// The facts about the session, and about the call that has just ended.
struct LandingSituation {
  Mode mode = Mode::ask;
  Categories categories;
  /// When `lands_at_once` took effect, with nothing waiting for review. Unset until it has.
  std::optional<sandbox::Time> automatic_since;
  bool was_stopped = false;
  /// Another agent's command is still writing the draft.
  bool is_command_running = false;
};

/// The one decision on whether a change may reach the user's files without their review.
bool may_land_unasked(const LandingCandidate& change, const LandingSituation& situation);

/// Whether the user has chosen that changes land after each call.
bool lands_at_once(Mode mode, const Categories& categories);

}  // namespace galley::policy
