#pragma once

#include "publish/accepted.hpp"
#include "publish/publication_store.hpp"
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
  Strings summary;
  /// The paths whose accepted edits the branch then has, changed by this commit or not.
  Strings published_paths;
  /// Whether any of those paths has more than a change and its undo.
  bool has_accepted_work = false;
  Strings notes;
  Strings refusals;
};

Proposal propose(const Repository& git, const changes::Blobs& blobs, const Accepted& accepted,
                 const Parent& parent, const Request& request);

/// Returns the first line of a prompt, cut short enough for a commit's subject.
std::string title_from(std::string_view prompt);
/// Makes up a title for a commit that the user has given none.
std::string title_for(const Entries& changes);
/// Only lower-case letters, digits and dashes follow `agent/`.
std::string branch_for(std::string_view title, std::string_view session_id);

}  // namespace galley::publish
