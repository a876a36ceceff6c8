#pragma once

#include <cstdint>
#include <optional>

#include "galley/sandbox/error.hpp"
#include "publish/programs.hpp"
#include "publish/publication_store.hpp"

namespace galley::publish {

/// A repository on GitHub, or on a GitHub Enterprise server.
struct Project {
  std::string host;
  std::string owner;
  std::string name;
};

/// Returns the first of these git addresses on github.com, or on a host that `gh` is set up for.
/// Asking any other host would hand it the user's token.
std::optional<Project> project_at(const Strings& addresses, const Programs& programs);
/// The page where a person opens the pull request.
std::string link_to_compare(const Project& project, const Publication& publication);

struct PullRequest {
  std::int64_t number = 0;
  std::string node_id;
  std::string url;
  std::string head_commit;
  bool is_open = false;
  bool is_draft = false;
  bool is_merged = false;
  /// GitHub's `mergeable_state`, which only `refresh` gives.
  std::string merge_state;
};

struct Check {
  enum class State : std::uint8_t { pending, passed, failed };

  std::string name;
  State state = State::pending;
  std::string url;

  bool operator==(const Check&) const = default;
};

/// A call that may succeed later: GitHub was out of reach, failed itself or limited the rate.
class PassingFailure : public Error {
 public:
  using Error::Error;
};

/// Calls GitHub's API through the user's `gh`, which alone sees their token.
class GitHub {
 public:
  GitHub(const Programs& programs, Project project)
      : programs_(programs), project_(std::move(project)) {}

  Strings allowed_merge_methods() const;
  /// Returns a branch's newest pull request, in whatever state.
  std::optional<PullRequest> find(const std::string& branch) const;
  PullRequest open_draft(const Publication& publication, const std::string& body) const;
  PullRequest refresh(const PullRequest& request) const;
  std::vector<Check> checks_of(const std::string& commit) const;
  void mark_ready(const PullRequest& request) const;
  /// GitHub refuses if the branch has moved from the request's commit.
  void merge(const PullRequest& request, const std::string& method) const;

 private:
  std::string endpoint(std::string_view rest) const;
  std::string call(const char* method, const std::string& endpoint, const Strings& fields) const;

  const Programs& programs_;
  Project project_;
};

}  // namespace galley::publish
