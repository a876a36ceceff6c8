#pragma once

#include <string>

namespace galley::remote {

/// A project on another machine, as `--remote` names it.
struct Address {
  /// This is what the user wrote.
  std::string text;
  /// This is a destination as `ssh` takes it.
  std::string host;
  /// A relative one starts at the home folder there.
  std::string path;

  /// Takes `[USER@]HOST:PATH` as scp does, or `ssh://[USER@]HOST[:PORT]/PATH` as git does. Throws
  /// for anything else.
  static Address parse(const std::string& text);
  /// Gives `--remote` and the address, for the user to type at a shell.
  std::string as_option() const;
};

}  // namespace galley::remote
