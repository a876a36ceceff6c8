#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "review/reading/replacement.hpp"
#include "review/review.hpp"

namespace galley::review {

/// The hunks of one file that make a repeated edit.
struct RepeatSite {
  /// A position among the changes that the plan was made for.
  size_t change = 0;
  /// Positions in `hunks_of`.
  std::vector<size_t> hunks;
};

/// The same words replaced in several files.
struct RepeatedEdit {
  /// Such as `Replace "a" with "b"`. It is safe to print.
  std::string title;
  std::vector<RepeatSite> sites;

  /// Such as "12 hunks in 9 files".
  std::string extent() const;
};

/// How to read some changes, which it names by their positions.
struct ReadingPlan {
  /// If not, `order` is the given one and the rest is empty.
  bool is_large = false;
  std::vector<size_t> order;
  /// Why each of these changes is folded, such as "lock file".
  std::map<size_t, std::string> folded;
  std::vector<RepeatedEdit> repeats;
  /// The changes that have no hunk outside `repeats`.
  std::set<size_t> covered;
};

/// What the user has looked at of one change.
struct SeenParts {
  /// Positions in `hunks_of`.
  std::vector<size_t> hunks;
  bool is_whole = false;
};

/// Plans the reading of one draft, and keeps what the user has seen of it. It remembers what it has
/// worked out about each revision, so asking again is cheap. One thread at a time may use it.
class ReadingGuide {
 public:
  ReadingPlan plan(const Review& review, const std::vector<changes::Change>& listed);
  /// Set if the last `plan` has diffed the change, which spares its caller another diff.
  std::optional<changes::LineCounts> line_counts_of(const changes::Change& change) const;
  /// Has an entry for each of the changes.
  std::vector<SeenParts> seen(const Review& review, const std::vector<changes::Change>& listed);
  /// Marks some hunks, or else all of the change. Throws if it has no such hunk.
  void mark(const Review& review, const changes::Change& change,
            const std::optional<std::vector<size_t>>& hunks, bool is_seen);

 private:
  struct Facts {
    std::string fold_reason;
    /// One for each hunk, if the change may be part of a repeated edit.
    std::vector<std::optional<Replacement>> replacements;
    std::optional<changes::LineCounts> line_counts;
  };

  std::vector<Facts> facts_of(const Review& review, const std::vector<changes::Change>& listed);
  store::Database& database();

  /// A review stays large until it is empty, so that its list keeps its shape while it shrinks.
  bool is_large_ = false;
  /// These two are by `state_key`.
  std::map<std::string, Facts> facts_;
  std::map<std::string, std::vector<std::vector<std::string>>> seen_keys_;
  /// It is opened on first use, and a copy of the guide shares it.
  std::shared_ptr<store::Database> database_;
};

/// A review in another process knows its draft only by the folder, whose name is the id.
std::string draft_id_of(const Review& review);
/// Differs whenever a change's content does, or whether it can land.
std::string state_key(const changes::Change& change);

}  // namespace galley::review
