#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "changes/change.hpp"

/// Merges a proposal that the user has edited with whatever has changed since they began.
namespace galley::review {

/// A change's revision for an editor. A conflict's text depends on the user's version too.
std::string shown_revision(const changes::Change& change);
/// Whether the change would still land as it would have when it had that shown revision.
bool has_revision(const changes::Change& change, std::string_view shown);
/// The proposed side that an editor shows: without a BOM, and for a conflict with markers.
std::string shown_proposal(const changes::Change& change, const changes::Blobs& blobs);
bool has_conflict_markers(std::string_view text);

/// Keeps the texts that an edit may begin on, in a draft's folder so that they outlast a restart.
class ShownProposals {
 public:
  explicit ShownProposals(const std::string& draft_folder);

  /// Drops the oldest texts if there are too many.
  void keep(const std::string& revision, std::string_view text) const;
  std::optional<std::string> find(const std::string& revision) const;

 private:
  sandbox::Tree folder_;
};

/// Returns `edited`, which began as `base`, with what the proposal has gained since. Where the two
/// overlap it returns nothing, or takes the edit's lines if it `overwrites`.
std::optional<std::string> merge_edited_proposal(const changes::Change& change,
                                                 const changes::Blobs& blobs, std::string_view base,
                                                 std::string_view edited, bool overwrites);

}  // namespace galley::review
