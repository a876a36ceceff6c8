#pragma once

#include "changes/git/batch_process.hpp"

namespace galley::changes {

/// Owns a scratch worktree that holds only `.gitignore` files and folders, and asks
/// `git check-ignore` about paths in it. Nothing is made or started until it is needed.
class IgnoreChecker {
 public:
  explicit IgnoreChecker(std::string folder) : folder_(std::move(folder)) {}

  /// Gives a folder its `.gitignore`. Nothing in or below it may have been asked since `remove`.
  void add_rules(const std::string& folder, std::string_view rules);
  /// Removes a folder with all the rules in and below it.
  void remove(const std::string& folder);

  /// Both return nothing if git gives no answer. The path is not at the top of the worktree.
  std::optional<bool> ignores_file(const std::string& path, bool ignores_case);
  std::optional<bool> ignores_folder(const std::string& path, bool ignores_case);

 private:
  struct Process {
    std::optional<BatchProcess> check_ignore;
    /// Git keeps the rules above the last path that it was asked about.
    bool has_old_rules = false;
  };

  const ScratchRepository& repository();
  std::optional<bool> ask(const std::string& path, bool ignores_case);

  std::string folder_;
  std::optional<ScratchRepository> repository_;
  Process with_case_;
  Process without_case_;
};

}  // namespace galley::changes
