#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/mcp_server.hpp"
#include "galley/protocol/json.hpp"

/// Reads a server's tools and results leniently, limits their size and removes its credentials.
namespace galley::mcp {

/// An argument that a server wants in a header too.
struct HeaderArgument {
  std::string header;
  std::vector<std::string> path;
};

struct Tool {
  std::string name;
  std::string description;
  /// The server's JSON Schema, which is adapted for each model later. Empty if it is too large.
  std::string schema;
  std::vector<HeaderArgument> header_arguments;
};

struct Outcome {
  std::string text;
  bool failed = false;
};

/// Returns nothing if the tool has no usable name.
std::optional<Tool> read_tool(const Json& listed, const config::McpServer& server);
Outcome read_outcome(const Json& result, const config::McpServer& server);
/// Returns the HTTP headers that a call needs from version 2026-07-28 on.
std::vector<std::string> call_headers(const Tool& tool, const Json& arguments);

}  // namespace galley::mcp
