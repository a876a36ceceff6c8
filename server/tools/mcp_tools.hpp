#pragma once

#include "mcp/servers.hpp"
#include "tools/tool.hpp"

/// The tools of MCP servers, as the model and the policy see them.
namespace galley::tools {

/// Rules, categories and `read_only` take these requests for tools of each server, by these names.
inline constexpr const char* list_resources_request = "resources/list";
inline constexpr const char* read_resource_request = "resources/read";
inline constexpr const char* get_prompt_request = "prompts/get";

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
/// The tools that list and read the resources of these servers.
model::ToolSpec mcp_resource_list_spec(const std::vector<std::string>& servers);
model::ToolSpec mcp_resource_read_spec(const std::vector<std::string>& servers);

/// Returns the images that a model can take, and adds a line to the text for each other one.
std::vector<model::Image> take_images(mcp::Outcome& outcome);

/// The names that the policy knows for what a server offers: its tools, and the requests above.
std::vector<std::string> policy_names_of(const mcp::Status& status);
policy::Request mcp_request(const config::McpServer& server, const std::string& tool);
/// Says where a server runs, such as "outside the draft".
std::string place_of(const config::McpServer& server);
std::string describe(const mcp::Status& status);

bool is_mcp_call(const model::ToolCall& call);
Action prepare_mcp_call(const model::ToolCall& call, const ToolContext& context);

}  // namespace galley::tools
