#pragma once

#include <sys/stat.h>

#include <list>
#include <system_error>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// While it lives, gives the owner full access to a folder in the draft, whatever mode a command
/// has set on that.
class UnlockedFolder {
 public:
  UnlockedFolder(const Tree& tree, std::string folder) : tree_(tree), folder_(std::move(folder)) {
    const Stat stat = tree_.stat(folder_);
    if (stat.kind != Kind::folder || (stat.mode & S_IRWXU) == S_IRWXU) return;
    tree_.set_mode(folder_, stat.mode | S_IRWXU);
    old_mode_ = stat.mode;
  }
  ~UnlockedFolder() {
    try {
      if (old_mode_) tree_.set_mode(folder_, *old_mode_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has been removed.
    }
  }
  UnlockedFolder(const UnlockedFolder&) = delete;
  UnlockedFolder& operator=(const UnlockedFolder&) = delete;

  bool was_locked() const { return old_mode_.has_value(); }

 private:
  const Tree& tree_;
  std::string folder_;
  std::optional<mode_t> old_mode_;
};

/// An `UnlockedFolder` for each folder above a path.
class UnlockedParents {
 public:
  UnlockedParents(const Tree& tree, std::string_view path) : tree_(tree) {
    const Stat parent = tree.stat(parent_of(path));
    if (parent.kind == Kind::folder && (parent.mode & S_IRWXU) == S_IRWXU) return;
    std::string folder;
    add(folder);
    for (const std::string_view name : components(parent_of(path))) {
      folder = join(folder, name);
      add(folder);
    }
  }
  /// Restores the deepest folder's mode first, while its parent can still be entered.
  ~UnlockedParents() {
    while (!folders_.empty()) {
      folders_.pop_back();
    }
  }

  /// Unlocks a further parent, which did not exist at first.
  void add(const std::string& folder) { folders_.emplace_back(tree_, folder); }

 private:
  const Tree& tree_;
  std::list<UnlockedFolder> folders_;
};

}  // namespace galley::sandbox
