#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/mcp_server.hpp"
#include "galley/protocol/json.hpp"

/// Reads a server's tools leniently, limits their size and removes its credentials.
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
  /// The schema asks for a header that the protocol does not allow.
  bool has_invalid_header = false;
  /// Says why the tool cannot be called, as the end of a sentence. It is empty for most.
  std::string fault;
};

/// Returns nothing if the tool has no usable name.
std::optional<Tool> read_tool(const Json& listed, const config::McpServer& server);
/// Returns the HTTP headers that a call needs from version 2026-07-28 on.
std::vector<std::string> call_headers(const Tool& tool, const Json& arguments);
/// Returns the one header that reading a resource or getting a prompt needs in those versions.
std::string name_header(const std::string& name);

}  // namespace galley::mcp
