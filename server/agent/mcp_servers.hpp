#pragma once

#include "agent/context.hpp"
#include "frontend/frontend.hpp"

/// Which of the workspace's MCP servers an agent starts, and which of their tools it is offered.
namespace galley::agent {

/// Starts the servers that have a tool which the session could run, without waiting for them.
void start_servers(const AgentContext& context);
/// Tells the user what has become of the servers since the last time.
void report_servers(const AgentContext& context, frontend::Frontend& frontend);
/// Queues a note with the instructions of each server that the model can use and has not heard
/// from.
void tell_server_instructions(const AgentContext& context);
/// The tools to offer the model at this step.
std::vector<model::ToolSpec> mcp_specs(const AgentContext& context);

policy::Verdict verdict_on(const config::McpServer& server, const std::string& tool,
                           const policy::Situation& situation);

}  // namespace galley::agent
