#pragma once

#include "galley/protocol/extension.hpp"
#include "review/reading/guide.hpp"

/// The order, the folds, the repeated edits and the seen marks, as the `_galley` extension has
/// them.
namespace galley::acp {

/// What a client has been told of how to read a draft.
struct PublishedReading {
  review::ReadingGuide guide;
  extension::ReadingPlan plan;
  std::vector<extension::Seen> seen;
};

/// Adds the plan and the marks to `delta` if the client lacks them.
void add_reading(extension::DraftDelta& delta, const review::Review& review,
                 const std::vector<changes::Change>& listed, PublishedReading& published);
/// Returns a line for each hunk, or one for a change that has none.
std::vector<std::string> origins_of(const review::Review& review, const changes::Change& change,
                                    const std::vector<changes::Hunk>& hunks);
/// Marks nothing if the change is no longer the one that the user has looked at.
void set_seen_mark(review::Review& review, const extension::SeenMark& mark);

}  // namespace galley::acp
