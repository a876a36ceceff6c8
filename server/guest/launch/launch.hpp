#pragma once

#include <list>

#include "guest/launch/keys.hpp"
#include "guest/launch/program.hpp"
#include "workspace/runtime.hpp"

namespace galley::guest {

/// Throws, with the command that installs it, if the guest cannot be found. Also throws if no
/// sandbox works, unless the user has turned that off.
void require_launchable(const workspace::Setup& setup, const config::Guest& guest,
                        Interface interface);

/// All that one run of a guest needs: its program, its home, its hosts and its key's proxy. It must
/// outlive the process.
class Launch {
 public:
  /// Throws as `require_launchable` does. With no `folder`, the guest starts in its own home.
  Launch(workspace::Runtime& runtime, const config::Guest& guest, Interface interface,
         const std::string& folder, sandbox::Access access);

  /// The caller adds the standard streams, and any further arguments.
  const sandbox::Command& command() const { return command_; }
  /// What to tell the user once, such as which of their settings were left behind.
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  void use_key(const Provider& provider, Interface interface);
  void use_gateway(const Provider& provider);

  std::list<http::KeyProxy> proxies_;
  sandbox::Command command_;
  std::vector<std::string> notices_;
};

}  // namespace galley::guest
