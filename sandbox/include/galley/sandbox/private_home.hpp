#pragma once

#include <atomic>
#include <cstdint>

#include "galley/sandbox/tool_folders.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// Says which of a project's homes is wanted. They are numbered from 0.
struct HomeChoice {
  size_t number = 0;
  /// If that home is taken, one of its spares is used, and never a home with another number.
  bool takes_spare = false;
};

/// Holds what one project's commands write to the home folder, such as their caches. It lasts
/// between sessions, and no other project or running session has the same one.
class PrivateHome {
 public:
  /// `store` is the folder that holds the private homes of all projects. If the chosen home is
  /// taken, this is the first free one.
  PrivateHome(const std::string& store, const std::vector<std::string>& roots, ToolFolders tools,
              HomeChoice choice = {});
  /// Shrinks the store to its limit. No draft that uses this home may still be open.
  ~PrivateHome();
  PrivateHome(const PrivateHome&) = delete;
  PrivateHome& operator=(const PrivateHome&) = delete;

  const ToolFolders& tools() const { return tools_; }
  const std::string& folder() const { return folder_; }
  /// A spare has the number of the home that it stands in for.
  size_t number() const { return number_; }
  /// Returns the folder of one of this project's homes, which need not exist.
  std::string folder_of(size_t number) const;
  /// Each of `ToolFolders::replaced` has its private folder at its own path below this one.
  std::string files() const;
  /// This folder holds the private writes to the user's toolchains and caches.
  std::string overlays() const;

  /// Limits the size of the whole store. Zero means no limit. Any thread may call it.
  void set_store_limit(std::uint64_t bytes) { store_limit_ = bytes; }
  /// Only a home in which a command has run needs measuring. Any thread may call it.
  void mark_used() { is_used_ = true; }

 private:
  void try_to_take(std::string folder);
  void record_size() const;

  Tree store_;
  ToolFolders tools_;
  std::string project_key_;
  size_t number_;
  std::string folder_;
  Fd lock_;
  std::atomic<std::uint64_t> store_limit_ = 0;
  std::atomic<bool> is_used_ = false;
};

}  // namespace galley::sandbox
