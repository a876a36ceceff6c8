#pragma once

#include <map>
#include <string>

#include "changes/diff/version.hpp"
#include "changes/git/git_config.hpp"
#include "changes/git/ignore_checker.hpp"

namespace galley::changes {

/// Answers whether git would ignore a path of one tree. Callers hold the workspace's lock.
///
/// The draft has no path outside the sandbox, so the rules above each path are copied to an
/// `IgnoreChecker`. Each repository has a folder of its own there, whose top `.gitignore` starts
/// with the global rules and `info/exclude`. Later lines win, so that keeps git's order.
///
/// Where git gives no answer, nothing is ignored.
class IgnoreRules {
 public:
  /// `tree` is `real`, or the draft's view of it. Git's settings always come from `real`.
  IgnoreRules(const ReadOnlyTree& tree, const ReadOnlyTree& real, GitConfigs& configs,
              std::string scratch_folder);

  /// The top of one of the user's repositories is never ignored, since that one may track files.
  bool ignores(const std::string& path, bool is_folder);
  /// Makes later calls see changed rules.
  void refresh() { ++refreshes_; }

 private:
  /// All that a folder adds to what the folders above it say.
  struct Source {
    /// The settings of the repository that the folder is in.
    GitConfig* config = nullptr;
    /// The rules of the folders above do not apply here.
    bool is_top = false;
    /// The folder is the top of a repository that only the draft has.
    bool is_new_repository = false;
    /// For the tree's own top, this is its path in its repository.
    std::string prefix;
    /// Maps the folder, and those in `prefix`, to their rules, if they have any.
    std::map<std::string, std::string> rules;
    bool ignores_case = false;

    bool operator==(const Source&) const = default;
  };

  /// Where the checker has a folder, and how to ask about what is in it.
  struct Location {
    std::string path;
    bool has_rules = false;
    bool ignores_case = false;
  };

  struct Folder {
    Source source;
    Location location;
    /// This is unset if git gave no answer.
    std::optional<bool> is_ignored;
    std::map<std::string, bool> ignored_files;
    /// The value of `refreshes_` when `source` was read.
    size_t read_at = 0;
  };

  Folder& folder_at(const std::string& path);
  Source read_top();
  Source read_source(const std::string& path, const Folder& parent);
  Source top_source(GitConfig& config, const std::string& path);
  Folder make_top(Source source);
  Folder make_folder(const std::string& path, const Folder& parent, Source source);
  Location copy_rules(Location location, const Source& source);
  Location new_location();
  void forget(const std::string& path);

  const ReadOnlyTree& tree_;
  const ReadOnlyTree& real_;
  GitConfigs& configs_;
  IgnoreChecker checker_;
  std::map<std::string, Folder> folders_;
  size_t refreshes_ = 0;
  size_t locations_ = 0;
};

}  // namespace galley::changes
