#pragma once

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "galley/sandbox/fd.hpp"

struct editline;

namespace galley::cli {

/// Edits one line with libedit: its Emacs or vi keys, and the user's ~/.editrc. libedit cannot
/// share the screen with output, so it draws nothing and gets a terminal of its own. It also waits
/// for its keys, so it has a thread, which runs only while a call here waits for it.
class LineEditor {
 public:
  LineEditor();
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  void press(std::string_view keys);
  /// Replaces the line with the text before the cursor, and that after it.
  void set(std::string_view before, std::string_view after);
  void move(int characters);
  std::string before() const;
  std::string after() const;
  bool has_vi_keys() const;

 private:
  static int read_key(editline* editor, wchar_t* key);
  void configure();
  void run();
  void resume();

  sandbox::Fd pty_master_;
  sandbox::Fd pty_slave_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> nowhere_;
  editline* editor_ = nullptr;
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::deque<wchar_t> keys_;
  bool is_editors_turn_ = true;
  /// While this is set, libedit is told that its input has ended, and so gives up its line.
  bool is_abandoning_ = false;
  bool is_closing_ = false;
  size_t lines_begun_ = 0;
  std::jthread thread_;
};

}  // namespace galley::cli
