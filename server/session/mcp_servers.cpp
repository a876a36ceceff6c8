#include "session/mcp_servers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "session/gate.hpp"
#include "tools/mcp_tools.hpp"

namespace galley::session {
namespace {

/// OpenAI's API takes 128 tools, Galley's own among them.
constexpr size_t offered_limit = 100;

policy::Verdict verdict_on(const config::McpServer& server, const std::string& tool,
                           const policy::Situation& situation) {
  return policy::decide(tools::mcp_request(server, tool), situation).verdict;
}

/// Its tools are not known yet, so each that the settings name is tried, and one that they do not.
bool could_run_a_tool(const config::McpServer& server, const policy::Situation& situation) {
  std::vector<std::string> names = server.read_only;
  names.emplace_back("");
  for (const auto& [tool, category] : server.tool_categories) {
    names.push_back(tool);
  }
  return std::ranges::any_of(names, [&](const std::string& tool) {
    return verdict_on(server, tool, situation) != policy::Verdict::refuse;
  });
}

/// A misspelt name would leave a tool in a looser category.
void report_unknown_tools(mcp::Servers& servers) {
  for (const auto& server : servers.all()) {
    const mcp::Status status = server->status();
    if (status.phase != mcp::Phase::ready) continue;
    for (const auto& [tool, category] : server->definition().tool_categories) {
      if (std::ranges::count(status.tools, tool, &mcp::Tool::name) > 0) continue;
      servers.report_once(
          fmt::format("mcp.{}.categories names {}, but the server has no such tool.",
                      server->definition().name, tool));
    }
  }
}

std::string tool_row(const config::McpServer& server, const std::string& tool,
                     const policy::Situation& situation) {
  constexpr std::array verdicts = {"runs", "asks", "refused"};
  const std::string& category = server.category_of(tool);
  return fmt::format("    {:<32}  {:<7}  {}{}\n", tool,
                     verdicts.at(static_cast<size_t>(verdict_on(server, tool, situation))),
                     category.empty() ? "mcp" : category,
                     server.is_read_only(tool) ? ", read-only" : "");
}

void restart_server(const Invocation& call, const std::string& name) {
  const auto server = call.state.workspace.servers().reset(name);
  start_servers(call.state);
  const Unlocked unlocked(call.state);
  server->wait_while_starting(call.stop);
}

}  // namespace

void start_servers(State& state) {
  mcp::Servers& servers = state.workspace.servers();
  if (servers.all().empty()) return;
  // `/trust` or a fork may have brought further ones.
  state.conversation.set_secrets(state.workspace.secrets());
  const policy::Situation situation = situation_of(state, state.shared->mode);
  if (!state.record.is_side_chat && state.parent == nullptr)
    servers.set_access(policy::access_in(situation.mode, situation.categories));
  const auto works_in_draft = [](const auto& server) { return server->definition().is_sandboxed; };
  if (std::ranges::any_of(servers.all(), works_in_draft)) state.workspace.draft().prepare();
  servers.start(
      [&](const config::McpServer& server) { return could_run_a_tool(server, situation); });
}

void report_servers(State& state, Frontend& frontend) {
  if (state.parent != nullptr) return;
  mcp::Servers& servers = state.workspace.servers();
  report_unknown_tools(servers);
  for (const std::string& notice : servers.take_notices()) {
    frontend.on_notice(notice);
  }
}

std::vector<model::ToolSpec> mcp_specs(State& state) {
  mcp::Servers& servers = state.workspace.servers();
  if (servers.all().empty()) return {};
  // First, so that a server that gets ready meanwhile is not missing from both.
  const auto wait = tools::mcp_wait_spec(servers);
  // The same in every mode, so that a plan can count on them.
  const policy::Situation situation = situation_of(state, policy::Mode::ask);
  std::vector<model::ToolSpec> specs;
  for (const auto& [name, server, tool] : tools::mcp_tools(servers)) {
    if (verdict_on(server->definition(), tool.name, situation) == policy::Verdict::refuse) continue;
    if (tool.schema.empty()) {
      servers.report_once(
          fmt::format("The MCP tool {}:{} is left out, since its schema is too large.",
                      server->definition().name, tool.name));
    } else if (specs.size() == offered_limit) {
      servers.report_once(
          fmt::format("Only the first {} MCP tools are offered. Deny those that you do not need.",
                      offered_limit));
    } else {
      specs.push_back({name, tool.description, tool.schema});
    }
  }
  if (wait) specs.push_back(*wait);
  return specs;
}

std::string list_servers(State& state) {
  start_servers(state);
  const policy::Situation situation = situation_of(state, state.shared->mode);
  std::string text;
  for (const auto& server : state.workspace.servers().all()) {
    const config::McpServer& definition = server->definition();
    const mcp::Status status = server->status();
    const std::string version = status.phase == mcp::Phase::ready ? ", MCP " + status.detail : "";
    text += fmt::format("  {} ({}; {}): {}{}\n", definition.name, tools::place_of(definition),
                        visible_line(definition.origin), visible_line(tools::describe(status)),
                        version);
    for (const mcp::Tool& tool : status.tools) {
      text += tool_row(definition, tool.name, situation);
    }
  }
  return text.empty() ? "" : "MCP servers:\n" + text;
}

void mcp_command(const Invocation& call) {
  const auto [verb, name] = split_first_word(call.argument);
  if (!verb.empty() && (verb != "restart" || name.empty()))
    throw Error("Write /mcp, or /mcp restart and a server's name.");
  if (!verb.empty()) restart_server(call, std::string(name));
  const std::string listing = list_servers(call.state);
  if (listing.empty()) {
    call.frontend.on_notice(fmt::format("There is no MCP server. Add one as [mcp.NAME] in {}.",
                                        call.state.workspace.config().path));
    return;
  }
  call.frontend.on_listing(listing);
}

}  // namespace galley::session
