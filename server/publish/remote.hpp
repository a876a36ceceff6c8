#pragma once

#include "publish/repository.hpp"

namespace galley::publish {

/// The remote that a publication goes to, as it is now.
class Remote {
 public:
  /// With no name, the one that `git push` would take. Throws if it cannot be reached.
  Remote(const Repository& git, std::string name);

  const std::string& name() const { return name_; }
  /// As git expands it, and as it is written. They may hold a password, so they are never shown.
  const Words& addresses() const { return addresses_; }
  /// Empty if it has no such branch.
  std::string tip_of(const std::string& branch) const;
  /// The branch that work on the checkout is for. Throws if there is none.
  std::string base() const;
  /// The commits of `tip` that the remote does not have, newest first.
  Words lacking(const std::string& tip, const std::string& base) const;
  /// Makes sure that git can read the tip of a branch, changing no ref.
  void fetch(const std::string& branch) const;

  /// Never forces. Returns the links that the server has printed.
  Words push(const std::string& commit, const std::string& branch) const;

 private:
  std::string default_name() const;
  void list_branches();

  const Repository& git_;
  /// Empty if HEAD is detached.
  std::string checked_out_;
  std::string name_;
  Words addresses_;
  /// What reaches the place that pushes go to.
  std::string source_;
  std::string default_branch_;
  std::map<std::string, std::string> tips_;
};

}  // namespace galley::publish
