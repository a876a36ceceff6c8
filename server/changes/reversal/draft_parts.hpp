#pragma once

#include "changes/draft_storage.hpp"
#include "changes/git/git_data.hpp"
#include "changes/reversal/checkpoints.hpp"
#include "changes/tracking/tracker.hpp"

namespace galley::changes {

/// The parts of an open draft that reversals work on, under the workspace's lock.
struct DraftParts {
  DraftStorage& storage;
  sandbox::DraftBackend& backend;
  Tracker& tracker;
  Checkpoints& checkpoints;

  const Blobs& blobs() const { return storage.blobs(); }
  /// Returns null if the place has no entry, or only one for output.
  const Entry* entry_at(const Place& place) const {
    const auto found = tracker.entries().find(place);
    const bool is_missing = found == tracker.entries().end() || found->second.role == Role::output;
    return is_missing ? nullptr : &found->second;
  }
  /// The user knows all of a repository's data by its git folder.
  Place shown_place(const Place& place) const {
    const GitPath path = classify_git_path(backend, place);
    return path.part == GitPart::none ? place : Place{place.layer, path.folder};
  }
};

}  // namespace galley::changes
