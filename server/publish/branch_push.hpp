#pragma once

#include <optional>

#include "publish/github.hpp"
#include "publish/inspection.hpp"
#include "publish/remote.hpp"

namespace galley::publish {

/// What the agent asks for.
struct PushRequest {
  std::string branch;
  /// No pull request is opened if the title is empty.
  std::string title;
  std::string body;
  /// The pull request is for this branch, or else for the remote's default branch.
  std::string base;
};

/// Returns the remote that a push from the repository at `top` would go to. It asks no server.
std::string remote_for_push(const std::string& top, const std::stop_token& stop);

/// A push of one of the repository's branches that has been checked, and has sent nothing yet. It
/// sends the commit that was checked, even if the branch moves meanwhile. It belongs to one thread.
class BranchPush {
 public:
  /// Throws each reason not to push. `keys` are the user's secrets that Galley knows.
  BranchPush(const std::string& top, PushRequest request, const Strings& keys,
             const std::stop_token& stop);

  /// Returns all that the user should know before they agree.
  std::string describe() const;
  /// Pushes without force, opens the pull request, and returns what has happened.
  std::string send() const;

 private:
  void check_branches();
  void check_content(const Strings& keys) const;
  std::string describe_known_commits() const;
  std::string open_pull_request() const;

  PushRequest request_;
  Programs programs_;
  Repository git_{programs_};
  Remote remote_{git_, ""};
  Outgoing outgoing_;
};

}  // namespace galley::publish
