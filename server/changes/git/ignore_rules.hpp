#pragma once

#include <map>
#include <memory>
#include <string>

#include "changes/diff/version.hpp"

struct git_repository;

namespace galley::changes {

/// Git's ignore rules as one tree has them.
///
/// libgit2 reads rules by path, and the draft has none outside the sandbox. So the `.gitignore`
/// files on the way to each path are copied to an otherwise empty repository, which is asked.
class IgnoreRules {
 public:
  IgnoreRules(const ReadOnlyTree& tree, std::string shadow_folder);

  bool ignores(const std::string& path, bool is_folder);
  /// Notices rules that have changed.
  void refresh();

 private:
  void open();
  void adopt_enclosing_repository();
  bool ask(const std::string& shadow_path);
  void mirror(const std::string& folder);
  void copy_rules(const ReadOnlyTree& from, const std::string& path,
                  const std::string& shadow_path) const;

  const ReadOnlyTree& tree_;
  std::string shadow_folder_;
  std::unique_ptr<git_repository, void (*)(git_repository*)> shadow_;
  /// Where the tree lies in its repository.
  std::string prefix_;
  /// Each mirrored folder's `.gitignore`, as it was when copied.
  std::map<std::string, sandbox::Stat> mirrored_;
  std::map<std::string, bool> answers_;
};

}  // namespace galley::changes
