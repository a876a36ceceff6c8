#include "agent/approvals/ssh_servers.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::agent {
namespace {

const config::SshServer& configured_ssh_server(const config::Config& config,
                                               const std::string& name) {
  const auto found = config.ssh_servers.find(name);
  if (found != config.ssh_servers.end()) return found->second;
  const std::string advice =
      config.ssh_servers.empty()
          ? fmt::format("Add one as [ssh.NAME] in {}.", config.path)
          : fmt::format("Your settings have {}.",
                        fmt::join(std::views::keys(config.ssh_servers), ", "));
  throw Error("There is no SSH server {}. {}", visible_line(shorten(name, 64)), advice);
}

void require_closed_keys(const sandbox::Sandbox& commands, const sandbox::SshServer& server) {
  for (const std::string& path : server.key_files) {
    if (::access(path.c_str(), F_OK) != 0) continue;
    if (commands.closed_among({sandbox::resolve_links(path)}).empty())
      throw Error("commands can read its private key, {}. Move that to ~/.ssh.", path);
  }
}

sandbox::SshServer resolved_ssh_server(const AgentContext& context, const std::string& name) {
  const auto config = context.runtime.config();
  const config::SshServer& configured = configured_ssh_server(*config, name);
  const sandbox::Sandbox& commands = context.runtime.sandbox();
  try {
    context.settings.require_writable();
    if (!commands.is_confined())
      throw Error("there is no sandbox to keep its key from commands. galley doctor says why.");
    if (context.settings.get().categories.web == policy::Permission::blocked)
      throw Error("web is blocked.");
    auto server = sandbox::SshServer::resolve(
        name, configured.settings, context.runtime.user().home, commands.outside_environment());
    require_closed_keys(commands, server);
    return server;
  } catch (const Error& failure) {
    throw Error("The SSH server {} cannot be turned on: {}", name, failure.what());
  }
}

SessionApproval approval_of(const sandbox::SshServer& server) {
  return {SessionApproval::Kind::ssh_server, server.name + " " + server.target()};
}

/// Returns the server's grant, if it was on.
std::optional<std::string> remove_ssh_server(Settings::Values& values, const std::string& name) {
  const auto found = std::ranges::find(values.ssh_servers, name, &sandbox::SshServer::name);
  if (found == values.ssh_servers.end()) return std::nullopt;
  std::string grant = found->grant;
  std::erase(values.approvals, approval_of(*found));
  values.ssh_servers.erase(found);
  return grant;
}

std::string add_ssh_server(const AgentContext& context, sandbox::SshServer server) {
  context.settings.update([&](Settings::Values& values) {
    // Commands that run already hold the earlier grant, and must still lose it with this one.
    server.grant = remove_ssh_server(values, server.name).value_or(random_id());
    values.ssh_servers.push_back(server);
    values.approvals.push_back(approval_of(server));
  });
  const char* when =
      usable_ssh_servers(context).empty() ? "Once they may write, commands" : "Commands";
  return fmt::format("The SSH server {0} is on. {1} can log in to {2}. {3} /ssh {0} off ends that.",
                     server.name, when, server.target(), policy::ssh_server_warning);
}

}  // namespace

bool is_ssh_server_on(const Settings::Values& settings, const std::string& name) {
  return std::ranges::count(settings.ssh_servers, name, &sandbox::SshServer::name) > 0;
}

void forget_ssh_servers(Settings::Values& settings) {
  settings.ssh_servers.clear();
  std::erase_if(settings.approvals, [](const SessionApproval& approval) {
    return approval.kind == SessionApproval::Kind::ssh_server;
  });
}

std::vector<sandbox::SshServer> usable_ssh_servers(const AgentContext& context) {
  return policy::ssh_servers_in(context.situation(context.mode()));
}

std::string turn_ssh_server_on(const AgentContext& context, const std::string& name) {
  return add_ssh_server(context, resolved_ssh_server(context, name));
}

std::string restore_ssh_server(const AgentContext& context, const SessionApproval& approval) {
  const auto [name, target] = split_first_word(approval.value);
  const sandbox::SshServer server = resolved_ssh_server(context, std::string(name));
  if (server.target() != target)
    throw Error("it now leads to {}. /ssh {} turns it on again.", server.target(), name);
  return add_ssh_server(context, server);
}

std::string turn_ssh_server_off(const AgentContext& context, const std::string& name) {
  std::optional<std::string> grant;
  context.settings.update(
      [&](Settings::Values& values) { grant = remove_ssh_server(values, name); });
  if (!grant) {
    configured_ssh_server(*context.runtime.config(), name);
    return fmt::format("The SSH server {} is off.", name);
  }
  context.runtime.sandbox().close_ssh_server(*grant);
  return fmt::format(
      "The SSH server {} is off, and any command that had logged in there is stopped.", name);
}

void close_ssh_servers(const AgentContext& context) {
  const Settings::Values settings = context.settings.get();
  for (const sandbox::SshServer& server : settings.ssh_servers) {
    context.runtime.sandbox().close_ssh_server(server.grant);
  }
}

void close_unusable_ssh_servers(const AgentContext& context) {
  if (usable_ssh_servers(context).empty()) close_ssh_servers(context);
}

void tell_ssh_servers(const AgentContext& context) {
  const auto config = context.runtime.config();
  std::string text;
  for (const sandbox::SshServer& server : usable_ssh_servers(context)) {
    const auto configured = config->ssh_servers.find(server.name);
    const std::string about =
        configured == config->ssh_servers.end() ? "" : configured->second.description;
    text += fmt::format("\n- {} ({}){}{}", server.name, server.target(), about.empty() ? "" : ": ",
                        about);
  }
  if (text.empty())
    return context.conversation.unpin("ssh", "Commands can no longer use the user's SSH servers.");
  context.conversation.pin_note(
      "ssh",
      "The user has turned on these SSH servers. Sandboxed commands reach one by its name, as in "
      "`ssh NAME COMMAND`, `scp FILE NAME:PATH` or rsync, and need no key or extra access. What "
      "you do there is real at once, and the user can neither review nor undo it." +
          text);
}

void report_ssh_logins(const AgentContext& context, frontend::Frontend& frontend) {
  for (const std::string& name : context.runtime.sandbox().access_requests().take_server_logins()) {
    frontend.on_notice(
        fmt::format("ssh: a command logged in to {}. {}", name, policy::ssh_server_warning));
  }
}

}  // namespace galley::agent
