#pragma once

#include "publish/repository.hpp"

namespace galley::publish {

/// Returns the name of the remote that `git push` would take, or throws if there is none.
std::string default_remote(const Repository& git);

/// The remote that a publication goes to, with its branches as they were at construction.
class Remote {
 public:
  /// An empty name means the remote that `git push` would take. Throws if it cannot be reached.
  Remote(const Repository& git, std::string name);

  const std::string& name() const { return name_; }
  /// The URL as git expands it, and as it is written. Never show these: they may hold a password.
  const Strings& addresses() const { return addresses_; }
  /// The name is empty if the remote has no default branch.
  const std::string& default_branch() const { return default_branch_; }
  /// Returns an empty string if the remote has no such branch.
  std::string tip_of(const std::string& branch) const;
  /// Returns the branch that a pull request should target, or throws if there is none.
  std::string base() const;
  /// The commits of `tip` that the remote does not have, newest first.
  Strings missing_commits(const std::string& tip, const std::string& base) const;
  /// Makes sure that git can read the tip of a branch, changing no ref.
  void fetch(const std::string& branch) const;

  /// Never forces. Returns the links that the server has printed.
  Strings push(const std::string& commit, const std::string& branch) const;

 private:
  void list_branches();

  const Repository& git_;
  /// Empty if HEAD is detached.
  std::string checked_out_;
  std::string name_;
  Strings addresses_;
  /// The name or URL to fetch from, so as to read the repository that pushes go to.
  std::string source_;
  std::string default_branch_;
  std::map<std::string, std::string> tips_;
};

}  // namespace galley::publish
