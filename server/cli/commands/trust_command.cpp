#include <filesystem>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "config/config.hpp"
#include "galley/sandbox/error.hpp"
#include "session/trust_question.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

/// Those that a session here would read.
std::vector<std::string> folders_with_settings(const std::string& root) {
  std::vector<std::string> folders = config::project_folders({root});
  std::erase_if(folders, [](const std::string& folder) {
    return !config::read_file(config::project_file_of(folder));
  });
  if (folders.empty()) throw Error("there is no {}", config::project_file_of(root));
  return folders;
}

}  // namespace

int trust_project(const TrustOptions& options) {
  const std::string root = std::filesystem::current_path();
  Terminal terminal;
  if (options.revokes) {
    for (const std::string& folder : config::project_folders({root})) {
      workspace::revoke_trust(config::project_file_of(folder));
      terminal.line(visible_line(config::project_file_of(folder)) + " is not trusted.");
    }
    return 0;
  }
  const std::vector<std::string> folders = folders_with_settings(root);
  TerminalFrontend frontend(terminal);
  if (!options.without_asking) session::ask_for_trust(folders, frontend.turn({}));
  bool is_all_trusted = true;
  for (const std::string& folder : folders) {
    const std::string path = config::project_file_of(folder);
    const std::string text = config::read_file(path).value_or("");
    if (options.without_asking) {
      workspace::trust(path, text);
      terminal.line(fmt::format("Trusted {}, as it is now.", visible_line(path)));
    }
    is_all_trusted = is_all_trusted && workspace::is_trusted(path, text);
  }
  return is_all_trusted ? 0 : 1;
}

}  // namespace galley::cli
