#pragma once

#include "changes/change.hpp"
#include "changes/git/git_program.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/temporary_folder.hpp"

namespace galley::changes {

/// Returns the repository whose common git folder is at a place. Its worktree is empty if no root
/// or submodule leads to it.
sandbox::GitLayout repository_with_data_at(const sandbox::DraftBackend& backend,
                                           const Place& folder);

struct Refs {
  /// Maps each ref that is not symbolic to its id.
  std::map<std::string, std::string> ids;
  /// This is empty on a branch without commits.
  std::string head;
  /// The ref that HEAD names. It is empty if HEAD is detached.
  std::string branch;
  /// What git has said about refs that it cannot read.
  std::string warnings;
};

/// A scratch repository that is the user's as it was before a change of git's data, or as it would
/// be after it. It borrows the objects, and has none of the config or the hooks.
class RepositoryCopy {
 public:
  /// `side` picks the version of each of the change's files.
  RepositoryCopy(const sandbox::DraftBackend& backend, const Blobs& blobs, const Change& change,
                 Version FileChange::* side, const std::string& scratch_folder);

  const sandbox::GitLayout& original() const { return original_; }
  /// The copy of the common git folder.
  const Tree& folder() const { return repository_.git_folder(); }
  /// Returns the path in `folder` of a file that each worktree has for itself, such as HEAD.
  std::string own_path(std::string_view name) const;

  /// Returns git's output, up to `limit` bytes. Throws if git fails.
  std::string run(const std::vector<std::string>& arguments, std::string_view input = "",
                  size_t limit = std::string::npos) const;
  Refs refs() const;
  /// Returns the id of HEAD, or of the empty tree on a branch without commits.
  std::string head_or_empty_tree(const Refs& refs) const;

 private:
  process::ProgramResult try_run(const std::vector<std::string>& arguments,
                                 std::string_view input = "",
                                 size_t limit = std::string::npos) const;
  void copy(const ReadOnlyTree& real, const std::string& real_folder,
            const std::string& path) const;
  void put(const Blobs& blobs, const std::string& path, const Version& version) const;

  sandbox::GitLayout original_;
  sandbox::TemporaryFolder temporary_;
  ScratchRepository repository_;
};

}  // namespace galley::changes
