#include <fmt/ranges.h>

#include <filesystem>
#include <ranges>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"
#include "mcp/oauth/attempt.hpp"
#include "mcp/oauth/browser.hpp"
#include "mcp/oauth/tokens.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

config::Config config_for_login() {
  return workspace::load_config({std::filesystem::current_path()});
}

config::McpServer server_named(const std::string& name, const config::Config& config) {
  const auto found = config.mcp_servers.find(name);
  if (found != config.mcp_servers.end()) {
    mcp::oauth::require_login_support(found->second);
    return found->second;
  }
  const std::string names = fmt::to_string(fmt::join(std::views::keys(config.mcp_servers), ", "));
  throw Error("there is no MCP server {}. {}A project's servers count once you run galley trust.",
              visible_line(name), names.empty() ? "" : fmt::format("Use one of {}. ", names));
}

/// Reads addresses until the attempt or the input ends. Returns false if the user gives up.
bool take_pasted_addresses(Terminal& terminal, mcp::oauth::Attempt& attempt,
                           const std::stop_token& interrupt) {
  std::stop_source reading;
  const auto end_reading = [&reading] { reading.request_stop(); };
  const std::stop_callback on_interrupt(interrupt, end_reading);
  const std::stop_callback on_end(attempt.ended(), end_reading);
  // A prompt would be left unanswered whenever the browser ends the login.
  while (const auto line = terminal.read_line("", reading.get_token())) {
    try {
      if (!line->empty()) attempt.finish(*line);
    } catch (const Error& failure) {
      terminal.line(failure.what(), Style::red);
    }
  }
  return terminal.has_input_ended() || attempt.ended().stop_requested();
}

}  // namespace

int log_in_to_server(const LoginOptions& options) {
  const Interrupts interrupts;
  const config::Config config = config_for_login();
  const config::McpServer server = server_named(options.name, config);
  mcp::oauth::Attempt attempt(server, interrupts.token());
  Terminal terminal;
  terminal.line(attempt.login_prompt());
  terminal.paragraph();
  terminal.line(attempt.address());
  terminal.paragraph();
  const bool is_open = !options.without_browser && mcp::oauth::open_browser(attempt.address());
  terminal.prose(
      fmt::format("{} If it ends at a page that does not load, paste that page's address here.",
                  is_open ? "Waiting for your browser." : "Open it in any browser."),
      Style::plain);
  if (!take_pasted_addresses(terminal, attempt, interrupts.token()) ||
      !attempt.wait(interrupts.token()))
    return interrupted_status;
  terminal.line(fmt::format("Logged in to {}.", server.name));
  const sandbox::Destination host = http::destination_of(server.url);
  const sandbox::Rules& rules = config.sandbox.rules;
  if (permit_for(host, rules.network, rules.reach) == sandbox::Permit::none)
    terminal.line(fmt::format("To use it, add {} to sandbox.allow_hosts.", host.short_text()));
  return 0;
}

int log_out_of_server(const LoginOptions& options) {
  Terminal().line(mcp::oauth::log_out(server_named(options.name, config_for_login()), {}));
  return 0;
}

}  // namespace galley::cli
