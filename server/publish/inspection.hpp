#pragma once

#include "publish/repository.hpp"

namespace galley::publish {

/// What a push would send.
struct Shipment {
  /// The commit that the branch would be at.
  std::string tip;
  /// All that the remote lacks, newest first.
  Words commits;
  /// The one that Galley has made, if any.
  std::string own_commit;
};

/// Each reason not to push it. `keys` are secrets of the user's that are known.
Words inspect(const Repository& git, const Shipment& shipment, const Words& keys);

}  // namespace galley::publish
