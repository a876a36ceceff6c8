#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/guest.hpp"

namespace galley::guest {

enum class Interface : std::uint8_t { acp, terminal };

/// An installed guest.
struct Program {
  std::string path;
  /// The whole command. It starts with Node if the program is a script for that.
  std::vector<std::string> arguments;
  /// These are the paths that it needs in order to run.
  std::vector<std::string> readable;
  /// This is empty unless the program is a script for Node.
  std::string node_version;
};

/// Returns whether the guest's program for this interface can be found. It starts nothing.
bool is_installed(const config::Guest& guest, Interface interface);
/// Returns the shell command that installs that program, or "" if none is known.
const std::string& install_command(const config::Guest& guest, Interface interface);
/// Looks on PATH, and then where installers put programs, since an editor's PATH often lacks those.
/// Throws, naming the fix, if the program or a recent enough Node is missing.
Program find_installed(const config::Guest& guest, Interface interface);

}  // namespace galley::guest
