#pragma once

#include <cstddef>
#include <functional>

/// Work on thousands of files, spread over threads that last for one call.
namespace galley::sandbox {

/// Has `count` threads, the caller's among them, call `step` with their numbers until it returns
/// false. After an exception no further step begins, and the first is thrown once all have ended.
void repeat_on_threads(size_t count, const std::function<bool(size_t thread)>& step);

/// Calls `work` with each index below `count`, in no order. Too few to be worth a thread are all
/// done by the caller's. Exceptions are treated as in `repeat_on_threads`.
void for_each_index(size_t count, const std::function<void(size_t index)>& work);

}  // namespace galley::sandbox
