#pragma once

#include "publish/repository.hpp"

namespace galley::publish {

/// What a push would send.
struct Outgoing {
  /// The commit that the branch would be at.
  std::string tip;
  /// The commits that the remote lacks, newest first.
  Strings commits;
  /// The commit that Galley has made, if any.
  std::string own_commit;
};

/// Returns each reason not to push. `keys` are the user's secrets that Galley knows.
Strings inspect(const Repository& git, const Outgoing& outgoing, const Strings& keys);

}  // namespace galley::publish
