#pragma once

#include "changes/decision.hpp"
#include "changes/reversal/draft_parts.hpp"

/// Copies what is about to leave the draft, so that it can be brought back.
namespace galley::changes {

std::vector<Place> places_of(const Change& change);

/// Returns one path of a change, in a form that is a conflict again if it is one now.
KeptFile kept_file(const Blobs& blobs, const Change& change, const FileChange& file);

/// Copies ignored output, up to the journal's size limit in all. The user gets a notice about what
/// is not kept.
class OutputKeeper {
 public:
  explicit OutputKeeper(const DraftParts& draft) : draft_(draft) {}

  /// Returns the files at and below the places, or none if they do not fit.
  KeptFiles keep(const std::vector<Place>& tops);

 private:
  KeptFiles copy(const std::vector<Place>& tops);

  const DraftParts& draft_;
  std::uint64_t room_ = journal_size_limit;
};

/// Returns the paths at and below an output entry where the draft may differ from the user's files.
std::vector<Place> output_below(sandbox::DraftBackend& backend, const Place& top);

/// Stores what the outcomes reject, and sets their `rejection`. Call it before that is dropped. It
/// never throws, since dropping changes may be the user's way to make room on a full disk.
void keep_rejected(const DraftParts& draft, std::vector<Outcome>& outcomes,
                   const std::string& batch);

}  // namespace galley::changes
