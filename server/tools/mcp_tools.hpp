#pragma once

#include "mcp/servers.hpp"
#include "tools/tool.hpp"

/// The tools of MCP servers, as the model and the policy see them.
namespace galley::tools {

struct McpTool {
  /// The model's name for it.
  std::string name;
  std::shared_ptr<mcp::Server> server;
  mcp::Tool tool;
};

/// Returns the tools of the servers that are ready, in a fixed order.
std::vector<McpTool> mcp_tools(const mcp::Servers& servers);
/// The `mcp_wait` tool, which is offered only while a server is starting.
std::optional<model::ToolSpec> mcp_wait_spec(const mcp::Servers& servers);

policy::Request mcp_request(const config::McpServer& server, const std::string& tool);
/// Says where a server runs, such as "outside the draft".
std::string place_of(const config::McpServer& server);
std::string describe(const mcp::Status& status);

bool is_mcp_call(const model::ToolCall& call);
Action prepare_mcp_call(const model::ToolCall& call, const ToolContext& context);

}  // namespace galley::tools
