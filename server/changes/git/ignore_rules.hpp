#pragma once

#include <map>
#include <memory>
#include <string>

#include "changes/diff/version.hpp"

struct git_repository;

namespace galley::changes {

/// Answers whether git would ignore a path of one tree. Callers hold the workspace's lock.
///
/// libgit2 reads rules by path, and the draft has no path outside the sandbox. So this class owns
/// an empty scratch repository, copies the relevant `.gitignore` files there, and asks that.
class IgnoreRules {
 public:
  IgnoreRules(const ReadOnlyTree& tree, std::string scratch_folder);

  bool ignores(const std::string& path, bool is_folder);
  /// Drops the cached answers if a `.gitignore` has changed.
  void refresh();

 private:
  void open();
  void adopt_enclosing_repository();
  bool ask(const std::string& scratch_path);
  void copy_rules_down_to(const std::string& folder);
  void copy_rules(const ReadOnlyTree& from, const std::string& path,
                  const std::string& scratch_path) const;

  const ReadOnlyTree& tree_;
  std::string scratch_folder_;
  std::unique_ptr<git_repository, void (*)(git_repository*)> repository_;
  /// This is the tree's path relative to the top of its repository.
  std::string prefix_;
  /// Maps each folder to the metadata that its `.gitignore` had when it was copied.
  std::map<std::string, sandbox::Stat> copied_;
  std::map<std::string, bool> answers_;
};

}  // namespace galley::changes
