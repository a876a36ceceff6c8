#pragma once

#include <git2.h>

#include <memory>
#include <string>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "store/database.hpp"

namespace galley::changes {

/// Call before anything else of libgit2's.
inline void start_libgit2() {
  [[maybe_unused]] static const int started = git_libgit2_init();
}

/// Throws if libgit2 has failed. It writes only in Galley's state folder, and its own messages
/// often leave out that the disk is full.
inline void check_git(int status) {
  if (status >= 0) return;
  const git_error* error = git_error_last();
  const std::string message = error != nullptr ? error->message : "unknown failure";
  const std::string state = sandbox::UserFolders::from_environment().galley_state;
  if (store::is_disk_full(state))
    throw Error("cannot write in {}: No space left on device. Free some space there.", state);
  throw Error("libgit2: {}", message);
}

template <typename T>
using GitPointer = std::unique_ptr<T, void (*)(T*)>;

}  // namespace galley::changes
