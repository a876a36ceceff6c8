#include "session/commands/mcp_login.hpp"

#include <memory>
#include <utility>

#include "agent/mcp_servers.hpp"
#include "base/text.hpp"
#include "mcp/oauth/attempt.hpp"
#include "mcp/oauth/browser.hpp"
#include "mcp/oauth/tokens.hpp"
#include "tools/mcp_tools.hpp"

namespace galley::session {
namespace {

using LoginAttempt = std::shared_ptr<mcp::oauth::Attempt>;

config::McpServer server_for_login(const Invocation& call, std::string_view name) {
  if (name.empty()) throw Error("Name a server. /mcp lists them.");
  for (const auto& server : call.context.runtime.servers().all()) {
    if (server->definition().name != name) continue;
    mcp::oauth::require_login_support(server->definition());
    return server->definition();
  }
  throw Error("There is no MCP server {}. /mcp lists them.", visible_line(shorten(name, 64)));
}

void set_attempt(const Invocation& call, const std::string& name, LoginAttempt attempt) {
  call.context.runtime.login_attempts().update([&](auto& all) { std::swap(all[name], attempt); });
}

LoginAttempt begin_login(const Invocation& call, const config::McpServer& server) {
  // An earlier attempt may hold the port that the settings name.
  set_attempt(call, server.name, nullptr);
  auto attempt = std::make_shared<mcp::oauth::Attempt>(server, call.turn.stop);
  set_attempt(call, server.name, attempt);
  call.frontend.on_notice(attempt->login_prompt());
  call.frontend.on_listing(attempt->address());
  return attempt;
}

void connect_after_login(const Invocation& call, const std::string& name) {
  set_attempt(call, name, nullptr);
  const auto server = call.context.runtime.servers().reset(name);
  agent::start_servers(call.context);
  server->wait_while_starting(call.turn.stop);
  call.frontend.on_notice(
      fmt::format("Logged in.\n{}: {}", name, visible_line(tools::describe(server->status()))));
}

void finish_pasted_login(const Invocation& call, const std::string& name, std::string_view pasted) {
  LoginAttempt attempt;
  call.context.runtime.login_attempts().update([&](auto& all) { attempt = all[name]; });
  if (!attempt) throw Error("No login is waiting. Start one with /mcp login {}.", name);
  attempt->finish(pasted);
  if (attempt->wait(call.turn.stop)) connect_after_login(call, name);
}

}  // namespace

void mcp_login_command(Invocation& call, std::string_view argument) {
  const auto [name, pasted] = split_first_word(argument);
  const config::McpServer server = server_for_login(call, name);
  if (!pasted.empty()) return finish_pasted_login(call, server.name, pasted);
  const LoginAttempt attempt = begin_login(call, server);
  const std::string paste =
      fmt::format("copy that page's address and send /mcp login {} ADDRESS", name);
  if (!mcp::oauth::open_browser(attempt->address())) {
    return call.frontend.on_notice(fmt::format(
        "Open it in any browser. If that ends at a page that does not load, {}", paste));
  }
  call.frontend.on_notice(fmt::format(
      "Waiting for your browser. If it ends at a page that does not load, stop this command, {}",
      paste));
  if (attempt->wait(call.turn.stop)) connect_after_login(call, server.name);
}

void mcp_logout_command(Invocation& call, std::string_view name) {
  const config::McpServer server = server_for_login(call, name);
  set_attempt(call, server.name, nullptr);
  // This comes first, since ending the server's session needs the token.
  call.context.runtime.servers().reset(server.name);
  call.frontend.on_notice(mcp::oauth::log_out(server, call.turn.stop));
}

}  // namespace galley::session
