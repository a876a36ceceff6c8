#pragma once

#include "changes/decision.hpp"
#include "changes/landing/landing_plan.hpp"
#include "changes/tracking/tracker.hpp"

namespace galley::changes {

/// Turns what the draft holds into what the lander takes.
class UnitMaker {
 public:
  UnitMaker(sandbox::DraftBackend& backend, const Blobs& blobs, Tracker& tracker)
      : backend_(backend), blobs_(blobs), tracker_(tracker) {}

  /// What a decision accepts, with the folders that come and go with it.
  Unit accepted(const Decision& decision) const;
  Unit git_data() const;

 private:
  Transition transition(const Place& place, const Version& base, const Version& proposed) const;
  void add_output(Unit& unit, const Place& top) const;
  void add_implied_folders(Unit& unit, const Change& change) const;

  sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  Tracker& tracker_;
};

}  // namespace galley::changes
