#pragma once

#include <map>
#include <string>
#include <vector>

#include "acp/extension/reading_views.hpp"
#include "galley/protocol/extension.hpp"
#include "review/outcome_text.hpp"
#include "review/review.hpp"

/// The `_galley` extension's requests of a review, whichever process has the draft open.
namespace galley::acp {

/// Throws if the change no longer waits.
changes::Change find_change(review::Review& review, const std::string& id);
/// Returns what a client lacks, and records it in `published`. See `Published::changes`.
extension::DraftDelta take_delta(review::Review& review,
                                 std::map<std::string, std::string>& published,
                                 PublishedReading& reading);
extension::ChangeContent show_change(review::Review& review, const std::string& draft_folder,
                                     const std::string& change_id);
/// Returns one decision for each change, and adds those that do not fit the draft to `failures`.
std::vector<changes::Decision> join_decisions(std::vector<extension::Decision> parts,
                                              review::Review& review,
                                              std::vector<extension::Failure>& failures);
extension::Decided carry_out(review::Review& review,
                             const std::vector<extension::Decision>& decisions);
extension::Proposed take_proposal(review::Review& review, const std::string& draft_folder,
                                  const extension::Proposal& proposal);

/// Describes the result of an undo, a redo or a restore.
extension::Undone view_of_reversal(const auto& result, const review::Review& review) {
  return {review::summary_of(result, review.paths()), result.conflicts.size()};
}

}  // namespace galley::acp
