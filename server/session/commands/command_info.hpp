#pragma once

#include <string>

namespace galley::session {

/// A slash command as a front end lists or completes it.
struct CommandInfo {
  /// The name has no slash.
  std::string name;
  /// What may follow the name.
  std::string hint;
  std::string description;
  /// The Markdown file of a user's command. It is empty for any other.
  std::string file;

  bool operator==(const CommandInfo&) const = default;
};

}  // namespace galley::session
