#pragma once

#include "publish/accepted.hpp"
#include "publish/programs.hpp"
#include "publish/request.hpp"

namespace galley::publish {

/// What a session has to publish.
struct Source {
  store::Database& database;
  const changes::Blobs& blobs;
  std::string draft_id;
  /// The first root.
  std::string folder;
  std::string title;
  Accepted accepted;
  /// The user's secrets that Galley knows.
  Strings keys;
};

/// Checks the accepted changes, pushes them and opens or adds to their pull request. Throws if it
/// cannot do all that is asked, and `Stopped` on `stop`. Calling it again resumes the work.
void publish(const Source& source, const Request& request, const Output& output,
             const std::stop_token& stop);

}  // namespace galley::publish
