#pragma once

#include <git2.h>

#include <memory>
#include <string>

#include "galley/sandbox/error.hpp"

namespace galley::changes {

/// Call before anything else of libgit2's.
inline void start_libgit2() {
  [[maybe_unused]] static const int started = git_libgit2_init();
}

inline void check_git(int status) {
  if (status >= 0) return;
  const git_error* error = git_error_last();
  throw Error("libgit2: {}", error != nullptr ? error->message : "unknown failure");
}

template <typename T>
using GitPointer = std::unique_ptr<T, void (*)(T*)>;

/// Returns null if libgit2 cannot read the index.
inline GitPointer<git_index> open_index(const std::string& path) {
  start_libgit2();
  git_index* index = nullptr;
  git_index_open(&index, path.c_str());
  return {index, git_index_free};
}

}  // namespace galley::changes
