#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace galley::policy {

/// The kind of thing that a tool call does.
enum class Act : std::uint8_t {
  read,
  list,
  search,
  write,
  execute,
  fetch,
  call_mcp,
  /// Reads or stops a background command, which was allowed when it started.
  manage_job,
  /// Acts only inside Galley, as the to-do list does.
  internal,
};

inline bool may_change_files(Act act) {
  return act == Act::write || act == Act::execute || act == Act::manage_job || act == Act::call_mcp;
}

/// Something beyond what the sandbox allows, which a call asks for.
struct ExtraAccess {
  enum class Kind : std::uint8_t { host, port, readable_path, writable_path, no_sandbox, push };

  Kind kind = Kind::host;
  /// The host, port or path.
  std::string value;
  /// Why the model says that it needs it.
  std::string reason;
};

/// What the user's settings say of an MCP tool.
struct McpToolSettings {
  /// Empty for the default category, `mcp`.
  std::string category;
  bool is_read_only = false;
  /// Tells the user what a call can affect.
  std::string effect;
  /// The tool's server is in the sandbox, and can write the draft whenever the session can.
  bool may_write_draft = false;
};

/// What a tool call would do.
struct Request {
  Act act = Act::read;
  /// An absolute path, a command, `host:port`, or `server:tool`.
  std::string subject;
  std::optional<ExtraAccess> extra_access;
  bool in_background = false;
  McpToolSettings mcp;

  bool asks_for(ExtraAccess::Kind kind) const { return extra_access && extra_access->kind == kind; }
  bool pushes() const { return asks_for(ExtraAccess::Kind::push); }
  bool leaves_sandbox() const { return asks_for(ExtraAccess::Kind::no_sandbox) || pushes(); }
};

enum class Verdict : std::uint8_t { allow, ask, refuse };

/// What a card's yes to all sandboxed commands does.
enum class AllCommands : std::uint8_t {
  not_offered,
  draft_mode,
  /// A card must not end a read-only mode, so there it sets `shell` to `auto`.
  shell_auto,
};

}  // namespace galley::policy
