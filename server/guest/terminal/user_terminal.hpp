#pragma once

#include <termios.h>

#include <string>
#include <string_view>

#include "galley/sandbox/fd.hpp"

namespace galley::guest {

/// The terminal that Galley was started in, while it shows a guest. It is put back as it was when
/// this is destroyed, and on a fatal signal. A process has at most one, for one thread at a time.
class UserTerminal {
 public:
  /// Whether any standard stream is a terminal.
  static bool exists();

  UserTerminal();
  ~UserTerminal();
  UserTerminal(const UserTerminal&) = delete;
  UserTerminal& operator=(const UserTerminal&) = delete;

  /// Turns readable when the size changes, or this process is continued. `catch_up` resets it.
  int signals() const { return signals_.reader.get(); }
  /// Takes the keyboard if Galley is in the foreground, and gives a pseudo-terminal this one's
  /// size.
  void catch_up(const sandbox::Fd& master);
  /// Whether standard input is the terminal, and can be read without suspending Galley.
  bool has_keyboard() const { return has_keyboard_; }
  /// No signal tells a job that runs in the background that it has been brought to the foreground.
  bool waits_for_keyboard() const { return is_input_ && !has_keyboard_; }
  /// Leaves raw mode, until the next `catch_up`.
  void release_keyboard();

  /// Returns the settings that a guest's terminal starts with.
  termios settings_for_guest() const;
  /// Passes on a guest's output. It is dropped if the terminal has gone.
  void show(std::string_view bytes);
  /// Does what Ctrl-Z would have done, and returns once the user has continued Galley.
  void suspend();

 private:
  bool is_input_;
  /// In a pipeline the terminal is shared with other programs, and so keeps its settings.
  bool is_exclusive_;
  bool has_keyboard_ = false;
  sandbox::Pipe signals_ = sandbox::Pipe::open();
  /// The end of the output so far, since a control sequence may come in two pieces.
  std::string recent_output_;
};

}  // namespace galley::guest
