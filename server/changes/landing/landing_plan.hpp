#pragma once

#include <optional>
#include <vector>

#include "changes/landing/buffers.hpp"
#include "changes/landing/journal.hpp"

namespace galley::changes {

/// A request to take one path from `base` to `proposed`, merged with what the user has there.
struct Transition {
  Place place;
  Version base;
  Version proposed;
  /// Files are written in this order, since builds compare their times.
  Time order;
};

/// Transitions that land together or not at all. A folder to delete stays if it is not empty.
struct Unit {
  std::vector<Transition> transitions;
  Role role = Role::ordinary;
  /// If a required unit conflicts, no other unit lands either.
  bool is_required = false;
  bool is_undo = false;
};

struct Conflict {
  Place place;
  std::string reason;
};

struct LandingPlan {
  Steps steps;
  /// There is one element for each unit, which is set if that unit cannot land.
  std::vector<std::optional<Conflict>> conflicts;
};

/// Gives the user's folder of a layer.
using RealTrees = std::function<const ReadOnlyTree&(size_t layer)>;

/// Merges each unit with the real files as they are now, or with their unsaved buffers. Writes
/// nothing to them.
LandingPlan plan_landing(const RealTrees& real, const Blobs& blobs, const Buffers& buffers,
                         const std::vector<Unit>& units);

}  // namespace galley::changes
