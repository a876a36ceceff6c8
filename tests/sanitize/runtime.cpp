// Linked into each sanitized program. Its settings are built in, since the tests give programs a
// clean environment, and reports go to files, since no test reads every program's stderr.
#include <pthread.h>
#include <unistd.h>

#include <csignal>

#define LOG_PATH "log_path='" GALLEY_REPORTS "/report'"

extern "C" {

const char* __asan_default_options() {
  return LOG_PATH ":detect_stack_use_after_return=1:strict_string_checks=1:handle_abort=1";
}

const char* __ubsan_default_options() {
  return LOG_PATH ":print_stacktrace=1";
}

const char* __tsan_default_options() {
  return LOG_PATH ":second_deadlock_stack=1:handle_abort=1:atexit_sleep_ms=0";
}
}

#if __has_feature(thread_sanitizer)
/// TSan starts a thread in the child of a single-threaded process, and a child with two threads
/// cannot enter a user namespace. So no process is single-threaded.
[[gnu::constructor]] static void start_idle_thread() {
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  pthread_t thread;
  const auto idle = [](void*) -> void* {
    while (true)
      pause();
  };
  pthread_create(&thread, nullptr, idle, nullptr);
  pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}
#endif
