#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/mcp_server.hpp"
#include "galley/protocol/json.hpp"

namespace galley::mcp {

struct PromptParameter {
  std::string name;
  bool is_required = false;

  bool operator==(const PromptParameter&) const = default;
};

/// A message that a server writes when the user asks for it. Its texts are safe to show.
struct Prompt {
  std::string name;
  std::string description;
  std::vector<PromptParameter> parameters;

  bool operator==(const Prompt&) const = default;
};

using PromptArguments = std::map<std::string, std::string>;

/// Returns nothing if the prompt or one of its arguments has no usable name.
std::optional<Prompt> read_prompt(const Json& listed, const config::McpServer& server);

}  // namespace galley::mcp
