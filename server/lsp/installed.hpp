#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/language_server.hpp"
#include "policy/policy.hpp"

namespace galley::lsp {

/// A server whose program has been found.
struct Installed {
  config::LanguageServer settings;
  std::string program;

  bool handles(std::string_view path) const;
  /// Whether it is a file such as `tsconfig.json`, which says how the server's files are checked.
  bool takes_settings_from(std::string_view path) const;
  /// The same for any file whose name is like those of settings.
  bool may_take_settings_from(std::string_view path) const;
  /// Whether a change to the file is worth the time that a new start of the server takes.
  bool restarts_for(std::string_view path) const;
  /// The command that the policy judges in the server's place.
  policy::Request request() const;
  /// Whether it may run. `ask` means only once the user has said so.
  policy::Verdict verdict_in(policy::Situation situation) const;
  /// A read-only command, with no time limit.
  sandbox::Command command(const std::string& folder) const;
};

/// Returns the enabled servers that are on this machine, the user's own before the presets. It
/// starts nothing. With `has_image`, the user's own may also be in a container or a VM.
std::vector<Installed> find_installed(const config::LanguageServers& settings,
                                      const std::vector<std::string>& roots,
                                      bool has_image = false);

}  // namespace galley::lsp
