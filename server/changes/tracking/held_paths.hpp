#pragma once

#include <map>
#include <set>

#include "changes/diff/version.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::changes {

/// Knows which paths background commands hold open. Refreshing an overlay does not update those, so
/// they must be written through the view. `Tracker` owns it, under the workspace's lock.
class HeldPaths {
 public:
  using Source = std::function<std::set<std::string>()>;

  explicit HeldPaths(const sandbox::DraftBackend& backend) : backend_(backend) {}

  void set_source(Source source) { source_ = std::move(source); }
  /// Asks the source which paths are open now.
  void update();

  /// Whether the place is open, is above something open, or is in a replaced folder.
  bool is_in_use(const Place& place) const;
  /// Whether the user has replaced a folder above the place while a command held that open. The
  /// view then shows none of the user's files in it.
  bool is_in_replaced_folder(Place place) const;
  /// Returns the open files whose view differs from the user's version.
  std::vector<Place> outdated_files() const;

 private:
  /// A mirror follows the user's files whatever is open.
  bool is_overlay() const { return backend_.mirror_folder().empty(); }

  const sandbox::DraftBackend& backend_;
  Source source_;
  /// Maps each open place to the inode that its real path had when it was first seen open.
  std::map<Place, std::uint64_t> places_;
};

}  // namespace galley::changes
