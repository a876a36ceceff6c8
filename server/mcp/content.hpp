#pragma once

#include <string>
#include <vector>

#include "config/mcp_server.hpp"
#include "galley/protocol/json.hpp"

/// Turns what a server returns into text and images for a model, without the server's credentials.
namespace galley::mcp {

struct Outcome {
  std::string text;
  bool failed = false;
  /// The bytes of each image that the text mentions by number. They are yet to be checked.
  std::vector<std::string> images;
  bool has_resource_links = false;
};

/// These take the results of `tools/call`, `resources/read` and `prompts/get`.
Outcome read_tool_result(const Json& result, const config::McpServer& server);
Outcome read_resource_contents(const Json& result, const config::McpServer& server);
Outcome read_prompt_messages(const Json& result, const config::McpServer& server);

/// Returns one line for a listed resource, a template or a link.
std::string describe_resource(const Json& resource, const config::McpServer& server);

}  // namespace galley::mcp
