#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "config/mcp_server.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "policy/categories.hpp"
#include "policy/rule.hpp"

namespace galley::config {

enum class Api : std::uint8_t { chat, responses, anthropic };

struct Model {
  /// Where its settings are, for messages.
  std::string section = "model";
  /// Unset is `chat` at a `base_url`, and else that of the server that is found.
  std::optional<Api> api;
  std::string base_url;
  std::string name;
  std::string api_key_env;
  /// From the variable that `api_key_source` names, never from a file.
  std::string api_key;
  std::string api_key_source;
  /// In tokens. Zero to ask the server.
  std::int64_t context = 0;
  /// Of one reply. Zero for the default.
  std::int64_t max_tokens = 0;
  /// How hard to reason, in the server's own words.
  std::string effort;
  /// A file or hub model for llama-server to run, and more arguments for that.
  std::string gguf;
  std::vector<std::string> server_args;
};

/// From the strictest to the loosest.
enum class SandboxMode : std::uint8_t { required, workspace, off };

struct Sandbox {
  SandboxMode mode = SandboxMode::workspace;
  sandbox::DraftKind draft = sandbox::DraftKind::automatic;
  sandbox::Rules rules;
  /// Absolute, with links resolved.
  std::vector<std::string> hide;
  std::vector<std::string> omit;
  std::vector<sandbox::Port> forward_ports;
  /// Zero is no limit, here and for a turn.
  std::chrono::seconds idle_timeout = std::chrono::minutes(30);
};

struct Config {
  Model model;
  std::map<std::string, Model> profiles;
  /// Each variable that holds a key of a model's or an MCP server's, with that key. None may be
  /// passed on or stored.
  std::map<std::string, std::string> secret_variables;
  std::map<std::string, McpServer> mcp_servers;
  policy::Categories categories;
  std::vector<policy::Rule> rules;
  /// Every session is in review mode, and nothing lands.
  bool is_review_only = false;
  Sandbox sandbox;
  std::chrono::seconds turn_timeout = std::chrono::hours(1);

  /// The user's file, whether or not it exists.
  std::string path;
  /// Where each key got its value, and each list its items.
  std::map<std::string, std::string> origins;
  std::map<std::string, std::vector<std::string>> item_origins;
  /// Such as what untrusted project files asked for in vain.
  std::vector<std::string> warnings;
};

struct Sources {
  sandbox::UserFolders user;
  std::vector<std::string> roots;
  sandbox::Environment environment;
  /// `section.key=value`, from the command line.
  std::vector<std::string> overrides;
  /// Whether the user trusts a project's file with exactly this text.
  std::function<bool(const std::string& path, const std::string& text)> is_trusted;
};

/// Reads the user's file, each root's file, the environment and the overrides. A fault is thrown
/// with its file, line and key.
Config load(const Sources& sources);

/// The roots, each after the top of its repository if that has a file of its own.
std::vector<std::string> project_folders(const std::vector<std::string>& roots);
std::string project_file_of(const std::string& root);
/// Unset if there is no such file.
std::optional<std::string> read_file(const std::string& path);

/// `toml` with `item`, which is TOML too, in the list `section.name`. All other bytes stay.
std::string add_to_list(const std::string& toml, std::string_view key, const std::string& item);
std::string to_toml_string(const std::string& text);

}  // namespace galley::config
