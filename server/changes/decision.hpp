#pragma once

#include "changes/change.hpp"
#include "changes/diff/parts.hpp"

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
  /// There are either no answers here, or one for each of `parts`, or else of `hunks_of(change)`.
  std::vector<Answer> hunks;
  /// Galley has decided this as the user decided another change: output as its manifest, or
  /// stashed files as their stash.
  bool follows_another = false;
  /// These cut the change otherwise than its hunks do, down to single lines, and hold the user's
  /// edits. Together they cover every line that differs. See `can_have_parts`.
  std::vector<Part> parts;

  bool has(Verdict verdict) const;
  bool has_edits() const;
  /// Whether it leaves the change just as it is.
  bool is_put_off() const;
  /// Whether `whole` is the answer to a change of mode, beside those to the hunks.
  bool decides_mode() const;
};

struct Outcome {
  Decision decision;
  /// Says why an accepted change did not land.
  std::optional<std::string> obstacle;
  /// The id of the `Reversal` that holds what was rejected, or zero.
  std::int64_t rejection = 0;

  bool landed() const { return decision.has(Verdict::accept) && !obstacle; }
};

/// What some decisions would do to the user's files.
struct Preview {
  /// They include those of the output that follows a manifest.
  std::vector<Outcome> outcomes;
  /// They are merged with the user's versions, and in an order in which they can be written.
  std::vector<FileChange> files;
};

/// Whether a change can be decided line by line: it has hunks, or it makes a new text file.
bool can_have_parts(const Blobs& blobs, const Change& change);
/// Returns the hunks that a decision's answers are for, with the user's edits in them.
std::vector<Hunk> answered_hunks(const Blobs& blobs, const Decision& decision);
/// Returns a decision by hunks for the change that has replaced its own, if the two differ only in
/// what the user has saved outside those hunks.
std::optional<Decision> carry_over(const Blobs& blobs, Decision decision, const Change& newer);

/// Lines of a change's base and of its proposed text, counted from 1.
struct ChosenLines {
  std::set<size_t> before;
  std::set<size_t> after;
};

/// Gives `answer` to those chosen lines that differ. Returns false if none does. The change must be
/// one that `can_have_parts`.
bool answer_lines(const Blobs& blobs, Decision& decision, const ChosenLines& lines, Answer answer);

/// Returns the file's base with those hunks, and the mode, applied that have one of the `verdicts`.
Version apply_parts(const Blobs& blobs, const Decision& decision,
                    std::initializer_list<Verdict> verdicts);

}  // namespace galley::changes
