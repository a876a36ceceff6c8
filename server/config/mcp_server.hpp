#pragma once

#include <chrono>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "config/oauth.hpp"

namespace galley::config {

/// An MCP server: a program to run, or else a URL.
struct McpServer {
  std::string name;
  /// Says where the server is defined, such as a file and line.
  std::string origin;

  std::string command;
  std::vector<std::string> args;
  /// The working folder is relative to the first root. It is empty for the default.
  std::string cwd;
  /// Once the configuration is loaded, this includes the variables that `env_pass` names.
  std::map<std::string, std::string> env;
  std::vector<std::string> env_pass;
  bool is_sandboxed = false;

  std::string url;
  /// Once the configuration is loaded, this includes the token that `token_env` names.
  std::map<std::string, std::string> headers;
  std::string token_env;
  OAuthSettings oauth;

  std::chrono::seconds timeout{60};
  /// An empty category means `mcp`, here and in `tool_categories`.
  std::string category;
  std::map<std::string, std::string> tool_categories;
  /// These patterns match the tools that the user calls read-only. A server's own claim is ignored.
  std::vector<std::string> read_only;
  /// The variables whose values a `.mcp.json` has put into this definition.
  std::vector<std::pair<std::string, std::string>> expanded_variables;
  /// Says why the server cannot be used, if that is known without starting it.
  std::string fault;

  const std::string& category_of(const std::string& tool) const;
  bool may_write_draft() const;
  bool is_read_only(const std::string& tool) const;
  bool operator==(const McpServer&) const = default;
};

/// Replaces each character that model APIs refuse in a tool's name with `_`.
std::string plain_name(std::string name);

}  // namespace galley::config
