#include "config/settings/ssh_settings.hpp"

#include <algorithm>
#include <cctype>

#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// The text goes into OpenSSH's settings, where a space, a quote or a `%` would mean something.
const std::string& ssh_word_of(const Assignment& assignment, std::string_view marks,
                               const char* expected) {
  const std::string& text = text_of(assignment);
  const auto is_plain = [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           marks.find(letter) != std::string_view::npos;
  };
  if (text.empty() || text.starts_with('-') || !std::ranges::all_of(text, is_plain))
    throw Error("must be {}", expected);
  return text;
}

std::string ssh_host_of(const Assignment& assignment) {
  const char* expected =
      "a name, an address or an alias alone. The account goes in user, and the port in port";
  const std::string& host = ssh_word_of(assignment, "-_.:", expected);
  if (std::ranges::count(host, ':') == 1) throw Error("must be {}", expected);
  return host;
}

sandbox::Port ssh_port_of(const Assignment& assignment) {
  return static_cast<sandbox::Port>(whole_number_of(assignment, 1, 65535));
}

/// Even a trusted project must not decide where a name that the user turns on leads.
void ignore_projects_server(Config& config, const Assignment& assignment) {
  std::string warning =
      fmt::format("{}: [ssh] is ignored, since a project cannot define a server. Put it in {}.",
                  assignment.origin.substr(0, assignment.origin.rfind(':')), config.path);
  if (std::ranges::count(config.warnings, warning) == 0)
    config.warnings.push_back(std::move(warning));
}

}  // namespace

bool assign_to_ssh_server(Config& config, std::string_view key, const Assignment& assignment) {
  if (!assignment.folder.empty()) {
    ignore_projects_server(config, assignment);
    return true;
  }
  const size_t dot = key.find('.');
  if (dot == std::string_view::npos) throw Error("is not a setting. A server is [ssh.NAME].");
  const std::string name(key.substr(0, dot));
  check_name(name);
  if (name.starts_with('-')) throw Error("needs a name that ssh would not take for an option");
  SshServer& server = config.ssh_servers[name];
  server.origin = assignment.origin;
  const std::string_view setting = key.substr(dot + 1);
  if (setting == "host") {
    server.settings.host = ssh_host_of(assignment);
  } else if (setting == "port") {
    server.settings.port = ssh_port_of(assignment);
  } else if (setting == "user") {
    server.settings.user = ssh_word_of(assignment, "-_.@+", "an account's name");
  } else if (setting == "key") {
    server.settings.key = path_from(text_of(assignment), assignment);
  } else if (setting == "description") {
    server.description = text_of(assignment);
  } else {
    throw Error("is not a setting. A server has host, port, user, key and description.");
  }
  return true;
}

void check_ssh_servers(const Config& config) {
  for (const auto& [name, server] : config.ssh_servers) {
    if (server.settings.host.empty()) throw Error("{}: ssh.{} needs a host", server.origin, name);
  }
}

}  // namespace galley::config
