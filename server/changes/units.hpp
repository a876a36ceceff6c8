#pragma once

#include "changes/decision.hpp"
#include "changes/landing/landing_plan.hpp"
#include "changes/tracking/tracker.hpp"

namespace galley::changes {

/// Turns the draft's changes into units for the lander. Callers hold the workspace's lock.
class UnitMaker {
 public:
  /// For a preview, the maker leaves the tracker as it is.
  UnitMaker(sandbox::DraftBackend& backend, const Blobs& blobs, Tracker& tracker,
            bool is_preview = false)
      : backend_(backend), blobs_(blobs), tracker_(tracker), is_preview_(is_preview) {}

  /// Returns what a decision accepts, with the folders that are created or deleted along with it.
  Unit accepted(const Decision& decision) const;

 private:
  Unit git_data(const Change& change) const;
  Transition transition(const Place& place, const Version& base, const Version& proposed) const;
  void add_output(Unit& unit, const Place& top) const;
  void move_ignored_content(Unit& unit, const Change& rename) const;
  bool add_move(std::vector<Transition>& moves, const Place& from, const Place& to) const;
  void add_implied_folders(Unit& unit, const Change& change) const;

  sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  Tracker& tracker_;
  bool is_preview_;
};

}  // namespace galley::changes
