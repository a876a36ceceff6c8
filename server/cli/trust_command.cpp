#include "cli/trust_command.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "cli/terminal_frontend.hpp"
#include "config/config.hpp"
#include "galley/sandbox/error.hpp"
#include "session/trust.hpp"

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
  store::Database database = session::open_store();
  const std::string root = std::filesystem::current_path();
  Terminal terminal;
  if (options.revokes) {
    for (const std::string& folder : config::project_folders({root})) {
      session::revoke_trust(database, config::project_file_of(folder));
      terminal.line(visible_line(config::project_file_of(folder)) + " is not trusted.");
    }
    return 0;
  }
  const std::vector<std::string> folders = folders_with_settings(root);
  TerminalFrontend frontend(terminal);
  if (!options.without_asking) session::ask_for_trust(database, folders, frontend, {});
  bool is_all_trusted = true;
  for (const std::string& folder : folders) {
    const std::string path = config::project_file_of(folder);
    const std::string text = config::read_file(path).value_or("");
    if (options.without_asking) {
      session::trust(database, path, text);
      terminal.line(fmt::format("Trusted {}, as it is now.", visible_line(path)));
    }
    is_all_trusted = is_all_trusted && session::is_trusted(database, path, text);
  }
  return is_all_trusted ? 0 : 1;
}

}  // namespace galley::cli
