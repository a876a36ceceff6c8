#pragma once

#include "agent/agent.hpp"

namespace galley::session {

/// Where a session works.
enum class Location : std::uint8_t {
  roots,
  /// A new folder, which is kept.
  scratch,
  /// A new folder, which is removed. Commands can read only that and the system.
  temporary,
};

/// What a session takes from a stored one.
enum class Origin : std::uint8_t {
  none,
  /// The stored session itself goes on.
  resume,
  /// A copy of the conversation, in the same draft.
  fork,
  /// A copy of the conversation, in a copy of the draft.
  fork_with_own_draft,
  /// A fork that can only read.
  side_chat,
  /// The draft, with a new conversation.
  same_draft,
};

/// What the user has chosen in a session, for the one that replaces it when its folders change.
struct CarriedSettings {
  agent::Settings::Values values;
  /// The categories as they were configured. Where the configuration has changed since, it wins.
  policy::Categories configured;
  sandbox::Reach granted;
};

struct Options {
  /// Relative paths start at the first.
  std::vector<std::string> roots;
  Location location = Location::roots;
  Origin origin = Origin::none;
  /// The stored session's id. With no origin it is the id to take, or empty for a new one.
  std::string source;
  /// These two are as they were stored, or the default, if they are unset.
  std::optional<policy::Mode> mode;
  std::optional<std::string> model;
  bool approves_edits = false;
  /// If set, it takes the place of the three above, except of a `model` that is set.
  std::optional<CarriedSettings> carried;
  /// If this is empty, the session has the environment that was picked for its draft, if any.
  std::string environment;
  /// See `SessionRecord`.
  bool is_minor = false;
  /// A private home that has never been used starts with the caches of the project's first.
  bool fills_new_home = false;
  /// Each is `section.key=value`.
  std::vector<std::string> overrides;
  /// The names of the SSH servers to turn on.
  std::vector<std::string> ssh_servers;
  /// Whether those that were on in the stored session are turned on again.
  bool restores_ssh_servers = true;
  /// The editor's MCP servers, which join the configured ones.
  std::vector<config::McpServer> mcp_servers;
  agent::AgentOptions agent;
  /// See `workspace::RuntimeOptions`.
  process::Launcher* launcher = nullptr;
};

}  // namespace galley::session
