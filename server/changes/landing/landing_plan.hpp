#pragma once

#include <optional>
#include <vector>

#include "changes/landing/buffers.hpp"
#include "changes/landing/journal.hpp"

namespace galley::changes {

struct Transition {
  Place place;
  Version base;
  Version proposed;
  /// Files are written in this order, since builds compare their times.
  Time order;
};

/// Lands whole or not at all. A folder that is to go stays if it still holds something.
struct Unit {
  std::vector<Transition> transitions;
  Role role = Role::ordinary;
  /// If it cannot land, nothing does.
  bool is_essential = false;
};

struct Conflict {
  Place place;
  std::string reason;
};

struct LandingPlan {
  Steps steps;
  /// For each unit, why it cannot land.
  std::vector<std::optional<Conflict>> conflicts;
};

/// Gives the user's folder of a layer.
using RealTrees = std::function<const ReadOnlyTree&(size_t layer)>;

/// Merges each unit with the real files as they are now, or with their unsaved buffers. Writes
/// nothing to them.
LandingPlan plan_landing(const RealTrees& real, const Blobs& blobs, const Buffers& buffers,
                         const std::vector<Unit>& units);

}  // namespace galley::changes
