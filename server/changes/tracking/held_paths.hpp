#pragma once

#include <map>
#include <set>

#include "changes/diff/version.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::changes {

/// The places that background commands keep open. No refresh reaches those, so the view goes on
/// showing what they were, and they can only be changed through the view.
class HeldPaths {
 public:
  using Source = std::function<std::set<std::string>()>;

  explicit HeldPaths(const sandbox::DraftBackend& backend) : backend_(backend) {}

  void set_source(Source source) { source_ = std::move(source); }
  /// Asks the source again.
  void update();

  /// Whether the place is open, is above something open, or is cut off.
  bool is_stuck(const Place& place) const;
  /// Whether an open folder above the place is no longer the one that the user has there, so that
  /// the view shows none of the user's files in it.
  bool is_cut_off(Place place) const;
  /// The open files that the view shows otherwise than the user has them.
  std::vector<Place> outdated_files() const;

 private:
  /// A mirror follows the user's files whatever is open.
  bool is_overlay() const { return backend_.mirror_folder().empty(); }

  const sandbox::DraftBackend& backend_;
  Source source_;
  /// With the inode that the real path had when it was first seen open.
  std::map<Place, std::uint64_t> places_;
};

}  // namespace galley::changes
