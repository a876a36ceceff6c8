#include "cli/commands/session_options.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "session/attempts/attempt_store.hpp"

namespace galley::cli {

session::SessionRecord find_record(const std::string& id) {
  store::Database database = store::open();
  if (!id.empty()) return session::find_session(database, id);
  const std::string here = std::filesystem::current_path();
  if (session::awaits_pick(database, here)) {
    throw Error(
        "none of the latest attempts is picked yet. galley attempts compares them, and galley "
        "attempts pick N chooses one. For another session, add --session ID.");
  }
  if (auto record = session::latest_session(database, here)) return *std::move(record);
  throw Error("there is no session in {}. Start one with galley, or name one with --session.",
              here);
}

session::Options options_for_stored(const std::string& id, session::Origin origin) {
  const session::SessionRecord record = find_record(id);
  store::Database database = store::open();
  return {.roots = session::stored_roots(database, record), .origin = origin, .source = record.id};
}

std::vector<std::string> roots_with(const std::vector<std::string>& more_roots) {
  std::vector<std::string> roots = {std::filesystem::current_path()};
  for (const std::string& folder : more_roots) {
    roots.push_back(std::filesystem::absolute(folder));
  }
  return roots;
}

session::Options options_for_new(const WorkspaceOptions& workspace) {
  session::Options options{.roots = roots_with(workspace.more_roots),
                           .environment = workspace.environment,
                           .overrides = workspace.overrides};
  options.ssh_servers = workspace.ssh_servers;
  for (const std::string& host : workspace.hosts) {
    options.overrides.push_back(
        fmt::format("sandbox.allow_hosts=[{}]", config::to_toml_string(host)));
  }
  for (const int port : workspace.forwarded_ports) {
    options.overrides.push_back(fmt::format("sandbox.forward_ports=[{}]", port));
  }
  return options;
}

}  // namespace galley::cli
