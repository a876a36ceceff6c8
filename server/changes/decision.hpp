#pragma once

#include "changes/change.hpp"

namespace galley::changes {

enum class Verdict : std::uint8_t { wait, accept, reject };

struct Answer {
  Verdict verdict = Verdict::wait;
  /// The note is the user's message to the model.
  std::string note;
};

struct Decision {
  /// This is the change as it was shown. It lands only if the draft still has this revision.
  Change change;
  /// This answer is for the whole change or, if there are `hunks`, for the file's mode.
  Answer whole;
  /// There are either no answers here, or one for each of `hunks_of(change)`.
  std::vector<Answer> hunks;
  /// This is output, which Galley has decided as the user decided its manifest.
  bool follows_manifest = false;

  bool has(Verdict verdict) const;
};

struct Outcome {
  Decision decision;
  /// Says why an accepted change did not land.
  std::optional<std::string> obstacle;
  /// The id of the `Reversal` that holds what was rejected, or zero.
  std::int64_t rejection = 0;

  bool landed() const { return decision.has(Verdict::accept) && !obstacle; }
};

/// Returns the file's base with those hunks, and the mode, applied that have one of the `verdicts`.
Version apply_parts(const Blobs& blobs, const Decision& decision,
                    std::initializer_list<Verdict> verdicts);

}  // namespace galley::changes
