#include "session/doctor/language_check.hpp"

#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "lsp/installed.hpp"

namespace galley::session {

Check check_language_servers(const config::LanguageServers& settings, const std::string& folder) {
  if (!settings.is_enabled) return {.found = "turned off"};
  std::map<std::string, config::LanguageServer> missing = settings.servers;
  std::vector<std::string> found;
  for (const lsp::Installed& server : lsp::find_installed(settings, {folder})) {
    found.push_back(fmt::format("{} ({})", server.settings.name, server.program));
    missing.erase(server.settings.name);
  }
  Check check{.found = found.empty() ? "no language server is installed, and none is needed"
                                     : fmt::to_string(fmt::join(found, ", "))};
  const auto presets = config::language_server_presets();
  for (const auto& [name, server] : missing) {
    if (!server.is_enabled || (presets.contains(name) && presets.at(name) == server)) continue;
    check.status = Check::Status::warning;
    check.limits.push_back(
        fmt::format("[lsp.{}] names {}, which was not found.", name, server.command.front()));
  }
  return check;
}

}  // namespace galley::session
