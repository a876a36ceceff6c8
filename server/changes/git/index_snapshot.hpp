#pragma once

#include <memory>
#include <optional>
#include <string>

#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::changes {

/// A repository's index as it was when this object was made. Git never changes an index in place,
/// so the object only holds the file open until it is first asked. One thread at a time may use it.
class IndexSnapshot {
 public:
  explicit IndexSnapshot(sandbox::GitLayout repository);
  ~IndexSnapshot();
  IndexSnapshot(IndexSnapshot&& other) noexcept;
  IndexSnapshot& operator=(IndexSnapshot&& other) noexcept;

  /// False once git has replaced the index. Keeping a current snapshot saves reading it again.
  bool is_current() const;

  /// Returns the staged bytes of a file, with no filter applied, if the index shows that the file
  /// held them while it had `stat`. The path is relative to the worktree. Files over `text_limit`
  /// give nothing, and so does any failure.
  std::optional<std::string> content_if_unchanged(const std::string& path,
                                                  const sandbox::Stat& stat);

 private:
  class Contents;

  sandbox::GitLayout repository_;
  sandbox::Stat index_stat_;
  /// This is closed once `contents_` has been read from it.
  sandbox::Fd index_;
  std::unique_ptr<Contents> contents_;
};

}  // namespace galley::changes
