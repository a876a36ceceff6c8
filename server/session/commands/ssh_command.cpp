#include <algorithm>

#include "agent/approvals/ssh_servers.hpp"
#include "base/text.hpp"
#include "session/commands/commands.hpp"

namespace galley::session {
namespace {

void list_ssh_servers(const Invocation& call) {
  const auto config = call.context.runtime.config();
  if (config->ssh_servers.empty()) {
    return call.frontend.on_notice(
        fmt::format("There is no SSH server. Add one as [ssh.NAME] in {}.", config->path));
  }
  const std::vector<sandbox::SshServer> on = call.context.settings.get().ssh_servers;
  size_t width = 0;
  for (const auto& [name, server] : config->ssh_servers) {
    width = std::max(width, name.size());
  }
  std::string text;
  for (const auto& [name, server] : config->ssh_servers) {
    const auto found = std::ranges::find(on, name, &sandbox::SshServer::name);
    const std::string state =
        found == on.end() ? "off  " + server.settings.host : "on   " + found->target();
    const std::string row =
        fmt::format("{:<{}}  {}  {}", name, width, state, visible_line(server.description));
    text += fmt::format("{}\n", trim(row));
  }
  call.frontend.on_listing(text);
}

}  // namespace

void ssh_command(Invocation& call) {
  if (call.argument.empty()) return list_ssh_servers(call);
  const auto [word, state] = split_first_word(call.argument);
  const std::string name(word);
  if (!state.empty() && state != "on" && state != "off")
    throw Error("Write /ssh, /ssh NAME or /ssh NAME off.");
  const bool turns_on = state != "off";
  // A script may be passing on somebody else's text.
  if (turns_on && !call.is_from_keyboard) {
    throw Error(
        "/ssh NAME works only in a prompt that you have typed, with nothing attached. In a script, "
        "use --ssh NAME.");
  }
  const std::string notice = turns_on ? agent::turn_ssh_server_on(call.context, name)
                                      : agent::turn_ssh_server_off(call.context, name);
  call.frontend.emit(frontend::SettingsChanged{});
  call.frontend.on_notice(notice);
}

}  // namespace galley::session
