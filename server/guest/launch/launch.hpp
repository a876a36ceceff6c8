#pragma once

#include "workspace/runtime.hpp"

namespace galley::guest {

enum class Interface : std::uint8_t { acp, terminal };

/// Returns whether the guest's program for this interface can be found. It starts nothing.
bool is_installed(const config::Guest& guest, Interface interface);

/// All that one run of a guest needs: its program, its home, its hosts and its key's proxy. It must
/// outlive the process.
class Launch {
 public:
  /// Throws, with the command that installs it, if the guest cannot be found.
  Launch(workspace::Runtime& runtime, const config::Guest& guest, Interface interface,
         const std::string& folder, sandbox::Access access);

  /// The caller adds the standard streams, and any further arguments.
  const sandbox::Command& command() const { return command_; }
  /// What to tell the user once, such as which of their settings were left behind.
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  sandbox::Command command_;
  std::vector<std::string> notices_;
};

}  // namespace galley::guest
