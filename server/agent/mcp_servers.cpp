#include "agent/mcp_servers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/mcp_tools.hpp"

namespace galley::agent {
namespace {

/// OpenAI's API takes 128 tools, Galley's own among them.
constexpr size_t offered_limit = 100;

/// A server's tools are unknown until it runs, so this tries each that the settings name, and one
/// that they do not.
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

}  // namespace

policy::Verdict verdict_on(const config::McpServer& server, const std::string& tool,
                           const policy::Situation& situation) {
  return policy::decide(tools::mcp_request(server, tool), situation).verdict;
}

void start_servers(const AgentContext& context) {
  mcp::Servers& servers = context.runtime.servers();
  if (servers.all().empty()) return;
  // `/trust` or a fork may have brought further servers, each with secrets of its own.
  context.conversation.secrets().add(context.runtime.secrets());
  const policy::Situation situation = context.situation(context.settings.mode());
  if (!situation.is_side_chat && !context.is_subagent())
    servers.set_access(policy::access_in(situation.mode, situation.categories));
  const auto works_in_draft = [](const auto& server) { return server->definition().is_sandboxed; };
  if (std::ranges::any_of(servers.all(), works_in_draft)) context.workspace.prepare();
  servers.start(
      [&](const config::McpServer& server) { return could_run_a_tool(server, situation); });
}

void report_servers(const AgentContext& context, frontend::Frontend& frontend) {
  if (context.is_subagent()) return;
  mcp::Servers& servers = context.runtime.servers();
  report_unknown_tools(servers);
  for (const std::string& notice : servers.take_notices()) {
    frontend.on_notice(notice);
  }
}

std::vector<model::ToolSpec> mcp_specs(const AgentContext& context) {
  mcp::Servers& servers = context.runtime.servers();
  if (servers.all().empty()) return {};
  // This comes first, so that a server that gets ready meanwhile is in at least one of the lists.
  const auto wait = tools::mcp_wait_spec(servers);
  // The tools are the same in every mode, so that a plan can count on them.
  const policy::Situation situation = context.situation(policy::Mode::ask);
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

}  // namespace galley::agent
