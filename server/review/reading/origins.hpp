#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "review/review.hpp"

/// Which call has made which lines. A call is stored with hashes of the lines that it added to and
/// removed from each file, so neither a save that moves them nor a resume loses it.
namespace galley::review {

/// How often each line has been added or removed, by a sign and a digest of the line.
using LineKeys = std::unordered_map<std::string, size_t>;

struct EndedCall {
  /// The title must hold no secret.
  std::string title;
  /// What the call says that it has written, if it says.
  std::vector<tools::Edit> edits;
};

/// Stores what one agent's calls change. Only that agent's thread uses it.
class OriginRecorder {
 public:
  /// A guest is not held up while Galley looks, so its next call may already be writing.
  OriginRecorder(workspace::Workspace& workspace, bool is_guest)
      : workspace_(workspace), is_guest_(is_guest) {}

  /// What the draft holds now is not the work of any later call.
  void begin(const workspace::LockedWorkspace& locked);
  void add(EndedCall call) { ended_.push_back(std::move(call)); }
  /// Stores the calls that have ended. Call it after a sync, and before anything lands. It never
  /// throws, since all that a failure loses is the name of a call.
  void record(const workspace::LockedWorkspace& locked);

 private:
  /// Returns the files whose proposed version is not the one in `proposed_`.
  std::vector<changes::FileChange> changed_files(changes::Draft& draft);
  void store_calls(const workspace::LockedWorkspace& locked, const std::vector<EndedCall>& calls);

  workspace::Workspace& workspace_;
  const bool is_guest_;
  std::vector<EndedCall> ended_;
  std::map<changes::Place, changes::Version> proposed_;
  /// The tracker's generation when `proposed_` was last made.
  std::optional<std::uint64_t> generation_;
  bool began_alone_ = false;
  std::int64_t last_row_ = 0;
};

/// The stored calls that have touched one change.
class Origins {
 public:
  Origins(const Review& review, const changes::Change& change);

  /// Each gives one line that is safe to print, and says so where the call is not known.
  std::string of_hunk(const changes::Hunk& hunk) const;
  std::string of_change() const { return describe(keys_); }

 private:
  struct StoredCall {
    std::string title;
    bool is_exact = false;
    LineKeys keys;
  };

  std::set<size_t> candidates_for(const std::string& key) const;
  std::string describe(const LineKeys& keys) const;
  std::string titles_of(const std::set<size_t>& calls) const;

  std::vector<StoredCall> calls_;
  /// Those of the whole change.
  LineKeys keys_;
  /// Without one, no hunk has a known call, however many lines it has.
  bool has_call_with_lines_ = false;
};

}  // namespace galley::review
