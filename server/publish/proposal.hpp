#pragma once

#include "publish/accepted.hpp"
#include "publish/ledger.hpp"
#include "publish/repository.hpp"
#include "publish/request.hpp"

namespace galley::publish {

/// The commit that a publication builds on.
struct Parent {
  /// The top of the repository.
  std::string top;
  std::string commit;
  /// Empty if the commit is HEAD.
  std::string branch;
  Progress progress;
};

/// What the next commit would hold.
struct Proposal {
  Entries changes;
  /// A line for each change.
  Words summary;
  /// The paths whose accepted edits the branch then has, changed by this commit or not.
  Words settled;
  /// Whether any of them is more than a change and its undo.
  bool has_accepted_work = false;
  Words notes;
  Words refusals;
};

Proposal propose(const Repository& git, const changes::Blobs& blobs, const Accepted& accepted,
                 const Parent& parent, const Request& request);

}  // namespace galley::publish
