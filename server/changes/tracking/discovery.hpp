#pragma once

#include <deque>
#include <set>

#include "changes/diff/blobs.hpp"
#include "changes/git/outputs.hpp"
#include "changes/tracking/entries.hpp"
#include "changes/tracking/held_paths.hpp"
#include "changes/tracking/writers.hpp"

namespace galley::changes {

/// Finds the paths that the draft has touched, and gives each an entry with its role and base.
class Discovery {
 public:
  struct Findings {
    std::set<Place> tracked;
    /// To be dropped from the draft.
    std::vector<Place> unwanted;
    /// Those of them that a command may have relied on.
    std::vector<Place> unsafe;
  };

  Discovery(sandbox::DraftBackend& backend, const Blobs& blobs, Entries& entries,
            const HeldPaths& held, const Writers& writers, const std::string& shadow_folder);

  /// What the user saved after `horizon`, a command may not have seen.
  Findings scan(Time horizon);
  /// Gives the place an entry that is not output, if it has none.
  Entry& require_entry(const Place& place, Time horizon, bool by_command);
  /// Whether a change at the place would be an ordinary one.
  bool is_ordinary(const Place& place);

  /// Keeps each git index as it is now. `git status` rewrites one without changing its meaning,
  /// which could not be told from a real race afterwards.
  void remember_indexes();
  const std::map<Place, CachedStat>& indexes() const { return indexes_; }

 private:
  bool visit(const Place& place);
  bool track(const Place& place, Role role, std::string row);
  void track_output(const Place& place);
  bool is_users_own(const Place& place) const;
  bool is_under_file(Place place) const;
  bool has_raced(const Place& place, Time horizon, bool by_command) const;
  Time inherited_since(Place place) const;

  sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  Entries& entries_;
  const HeldPaths& held_;
  const Writers& writers_;
  std::deque<Outputs> outputs_;
  std::map<Place, CachedStat> indexes_;
  Time horizon_;
  Findings findings_;
};

/// Reads a path again unless its metadata shows no change.
void look(const Blobs& blobs, const ReadOnlyTree& tree, const std::string& path,
          CachedStat& cached);

/// The protected folder or whole repository that a path lies in.
std::optional<std::string_view> protected_row(const std::string& path);

}  // namespace galley::changes
