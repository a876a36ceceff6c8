#include <filesystem>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "config/config.hpp"
#include "galley/sandbox/error.hpp"
#include "session/trust_question.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {

int trust_project(const TrustOptions& options) {
  const std::string root = std::filesystem::current_path();
  Terminal terminal;
  if (options.revokes) {
    for (const std::string& path : workspace::paths_needing_trust({root})) {
      workspace::revoke_trust(path);
      std::error_code unknown;
      if (path == config::project_file_of(root) || std::filesystem::exists(path, unknown))
        terminal.line(visible_line(path) + " is not trusted.");
    }
    return 0;
  }
  std::string fault;
  const auto files =
      workspace::files_needing_trust({root}, [&](const std::string& cause) { fault = cause; });
  if (files.empty() && fault.empty())
    throw Error("there is no {} or .mcp.json to trust", config::project_file_of(root));
  if (files.empty()) throw Error("{}", fault);
  TerminalFrontend frontend(terminal);
  if (!options.without_asking) {
    session::ask_for_trust({root}, frontend.turn({}));
  } else if (!fault.empty()) {
    frontend.on_notice(fault);
  }
  bool is_all_trusted = fault.empty();
  for (const auto& [path, text] : files) {
    if (options.without_asking) {
      workspace::trust(path, text);
      terminal.line(fmt::format("Trusted {}, as it is now.", visible_line(path)));
    }
    is_all_trusted = is_all_trusted && workspace::is_trusted(path, text);
  }
  return is_all_trusted ? 0 : 1;
}

}  // namespace galley::cli
