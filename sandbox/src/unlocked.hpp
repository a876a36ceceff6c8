#pragma once

#include <sys/stat.h>

#include <list>
#include <system_error>

#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// Gives the owner full access to one of Galley's own folders for a while, whatever mode a command
/// has set.
class Unlocked {
 public:
  Unlocked(const Tree& tree, std::string folder) : tree_(tree), folder_(std::move(folder)) {
    const Stat stat = tree_.stat(folder_);
    if (stat.kind != Kind::folder || (stat.mode & S_IRWXU) == S_IRWXU) return;
    tree_.set_mode(folder_, stat.mode | S_IRWXU);
    old_mode_ = stat.mode;
  }
  ~Unlocked() {
    try {
      if (old_mode_) tree_.set_mode(folder_, *old_mode_);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it has been removed.
    }
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

  bool was_locked() const { return old_mode_.has_value(); }

 private:
  const Tree& tree_;
  std::string folder_;
  std::optional<mode_t> old_mode_;
};

/// The same for each folder on the way to a path.
class UnlockedWay {
 public:
  UnlockedWay(const Tree& tree, std::string_view path);
  /// Each folder is locked while its parent still lets us reach it.
  ~UnlockedWay() {
    while (!folders_.empty()) {
      folders_.pop_back();
    }
  }
  UnlockedWay(const UnlockedWay&) = delete;
  UnlockedWay& operator=(const UnlockedWay&) = delete;

  /// For a folder on the way that did not exist at first.
  void add(const std::string& folder) { folders_.emplace_back(tree_, folder); }

 private:
  const Tree& tree_;
  std::list<Unlocked> folders_;
};

}  // namespace galley::sandbox
