#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/environment.hpp"
#include "config/guest.hpp"
#include "config/language_server.hpp"
#include "config/mcp_server.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "policy/categories.hpp"
#include "policy/mode.hpp"
#include "policy/rule.hpp"

namespace galley::config {

enum class Api : std::uint8_t { chat, responses, anthropic };

/// By the name of the header, in lower case.
using Headers = std::map<std::string, std::string>;

struct Model {
  /// Messages name this TOML section as the place of the model's settings.
  std::string section = "model";
  /// If this is unset, a `base_url` is taken to speak `chat`, and a discovered server its own API.
  std::optional<Api> api;
  std::string base_url;
  std::string name;
  std::string api_key_env;
  /// The key comes from the variable or the command that `api_key_source` names, never from a file.
  std::string api_key;
  std::string api_key_source;
  /// This is the context's size in tokens, or zero to ask the server.
  std::int64_t context = 0;
  /// This limits the tokens of one reply. Zero means the default.
  std::int64_t max_tokens = 0;
  /// How hard to reason, in the server's own words.
  std::string effort;
  /// A file or hub model for llama-server to run, and more arguments for that.
  std::string gguf;
  std::vector<std::string> server_args;
  /// The base URL's query, which `base_url` is without. Every request has it.
  std::string query;
  /// A shell command that prints the key, and how long what it has printed is used.
  std::string api_key_command;
  std::chrono::seconds api_key_lifetime = std::chrono::minutes(5);
  /// The header for the key, in lower case. If this is empty, the API and the host decide.
  std::string api_key_header;
  /// Once loaded, `headers` also has the value of each variable that `headers_env` names.
  Headers headers;
  Headers headers_env;
  /// US dollars for a million tokens.
  std::optional<double> price_input;
  std::optional<double> price_output;
  std::optional<double> price_cache_read;
  std::optional<double> price_cache_write;

  bool operator==(const Model&) const = default;
};

/// The modes are ordered from the strictest to the loosest.
enum class SandboxMode : std::uint8_t { required, workspace, off };

/// The runtimes are ordered from the weakest boundary to the strongest.
enum class SandboxRuntime : std::uint8_t { native, container, vm };

struct Sandbox {
  SandboxMode mode = SandboxMode::workspace;
  SandboxRuntime runtime = SandboxRuntime::native;
  /// These three are for the container runtime, and are empty unless they are set.
  std::string image;
  std::string engine;
  std::string oci_runtime;
  sandbox::DraftKind draft = sandbox::DraftKind::automatic;
  sandbox::Rules rules;
  /// The paths in `hide` and `omit` are absolute, with links resolved.
  std::vector<std::string> hide;
  std::vector<std::string> omit;
  /// This limits the private homes of all projects together. Zero means no limit.
  std::uint64_t cache_bytes = std::uint64_t{10} << 30U;
  std::vector<sandbox::Port> forward_ports;
  /// Zero means no limit, here and in `Config::turn_timeout`.
  std::chrono::seconds idle_timeout = std::chrono::minutes(30);

  /// A container or a VM can be given only an ordinary folder, which an overlay is not.
  sandbox::DraftKind draft_kind() const {
    return runtime == SandboxRuntime::native ? draft : sandbox::DraftKind::mirror;
  }
};

enum class HookEvent : std::uint8_t { before_tool, after_tool, turn_end };

inline constexpr std::array<std::string_view, 3> hook_event_names = {"before_tool", "after_tool",
                                                                     "turn_end"};

constexpr std::string_view name_of(HookEvent event) {
  return hook_event_names.at(static_cast<size_t>(event));
}

/// A command of the user's that runs at a fixed point of the agent's work.
struct Hook {
  std::string name;
  /// The file and line of its first key.
  std::string origin;
  /// The folder of the project whose file defines it. Empty for the user's own.
  std::string project;
  /// Always set once the configuration has been loaded.
  std::optional<HookEvent> event;
  /// The calls that it runs for. Empty for all.
  std::vector<policy::Rule> match;
  std::string command;
  std::chrono::seconds timeout = std::chrono::minutes(1);
};

/// A command that says whether some changes work, by its exit status.
struct Check {
  std::string name;
  /// The folder of the project whose file defines it. Empty for the user's own.
  std::string folder;
  /// The file and line of its first key.
  std::string origin;
  std::string command;
  std::chrono::seconds timeout = std::chrono::minutes(10);
  /// An empty command turns a check off, which a missing one must not do.
  bool has_command = false;
};

/// A server that the user can turn on for a conversation.
struct SshServer {
  sandbox::SshServerSettings settings;
  /// The model is told this of it.
  std::string description;
  /// The file and line of one of its keys.
  std::string origin;
};

/// The origin of whatever the command line has set.
inline constexpr const char* override_origin = "--set";

struct Config {
  Model model;
  std::map<std::string, Model> profiles;
  /// Maps each variable that holds a model's or an MCP server's key to its value. These must never
  /// be passed to commands or stored.
  std::map<std::string, std::string> secret_variables;
  /// Variables that were named for a server which a later setting has replaced. They stay secret.
  std::vector<std::string> unused_key_variables;
  std::map<std::string, McpServer> mcp_servers;
  std::map<std::string, Guest> guests;
  std::map<std::string, SshServer> ssh_servers;
  LanguageServers lsp;
  std::map<std::string, Environment> environments;
  /// This is empty unless commands run in a container, and `sandbox.image` was not set.
  Devcontainer devcontainer;
  policy::Categories categories;
  std::vector<policy::Rule> rules;
  /// The hooks are in the order that they run in.
  std::vector<Hook> hooks;
  /// The checks are in the order that they run in.
  std::vector<Check> checks;
  /// The mode of a new session.
  policy::Mode mode = policy::Mode::ask;
  /// Every session is in review mode, and nothing lands.
  bool is_review_only = false;
  Sandbox sandbox;
  std::chrono::seconds turn_timeout = std::chrono::hours(1);
  /// Whether a conversation in the terminal notifies a user who is elsewhere.
  bool terminal_notifies = true;

  /// This is the path of the user's configuration file, whether or not it exists.
  std::string path;
  /// Where each key got its value, and each list its items.
  std::map<std::string, std::string> origins;
  std::map<std::string, std::vector<std::string>> item_origins;
  /// The user is shown these warnings, such as which settings of an untrusted file were ignored.
  std::vector<std::string> warnings;
};

struct Sources {
  sandbox::UserFolders user;
  std::vector<std::string> roots;
  sandbox::Environment environment;
  /// Each override is a `section.key=value` from the command line.
  std::vector<std::string> overrides;
  /// Whether the user trusts a project's file with exactly this text.
  std::function<bool(const std::string& path, const std::string& text)> is_trusted;
};

}  // namespace galley::config
