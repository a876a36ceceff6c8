#include "cli/console/notification.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace galley::cli {

// No sequence is safe to send blindly: Windows Terminal, for one, gives OSC 9 other meanings.
std::string notification_bytes(std::string_view text) {
  const std::string term = environment_variable("TERM");
  const std::string program = environment_variable("TERM_PROGRAM");
  const std::string line = visible_line(text);
  // tmux and screen drop these sequences, but pass the bell on and mark its window.
  if (term.starts_with("tmux") || term.starts_with("screen") ||
      !environment_variable("TMUX").empty())
    return "\a";
  if (term == "xterm-kitty") return fmt::format("\x1B]99;;Galley: {}\x1B\\", line);
  if (term == "xterm-ghostty" || term.starts_with("foot") || program == "WezTerm")
    return fmt::format("\x1B]777;notify;Galley;{}\x1B\\", line);
  // ssh passes LC_TERMINAL on.
  if (program == "iTerm.app" || environment_variable("LC_TERMINAL") == "iTerm2")
    return fmt::format("\x1B]9;Galley: {}\a", line);
  return "\a";
}

}  // namespace galley::cli
