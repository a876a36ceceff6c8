#include "galley/sandbox/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace galley::sandbox {

void repeat_on_threads(size_t count, const std::function<bool(size_t thread)>& step) {
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto repeat = [&](size_t thread) {
    try {
      while (!has_failed && step(thread)) {
      }
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < count) {
      others.emplace_back(repeat, others.size() + 1);
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do it all.
  }
  repeat(0);
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

void for_each_index(size_t count, const std::function<void(size_t index)>& work) {
  constexpr size_t least_per_thread = 32;
  constexpr size_t thread_limit = 8;
  static const size_t processors = std::thread::hardware_concurrency();
  const size_t threads = std::min({count / least_per_thread, thread_limit, processors});
  std::atomic<size_t> next = 0;
  repeat_on_threads(threads, [&](size_t /*thread*/) {
    const size_t index = next++;
    if (index < count) work(index);
    return index < count;
  });
}

}  // namespace galley::sandbox
