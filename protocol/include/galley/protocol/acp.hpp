#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "galley/protocol/extension.hpp"

/// The parts of Agent Client Protocol v1 that Galley speaks. Paths are absolute.
namespace galley::acp {

inline constexpr int protocol_version = 1;

struct ClientInfo {
  /// The client speaks the `_galley` extension.
  bool is_extended = false;
  /// The client answers `_galley/encoding`.
  bool tells_encodings = false;
  /// The client answers `elicitation/create` with a form.
  bool shows_forms = false;
  /// The client can run the agent's command again in a terminal, with more arguments.
  bool has_terminal_auth = false;
  /// The client can run the command in a method's `_meta["terminal-auth"]`, ACP's earlier way to
  /// log in.
  bool has_meta_terminal_auth = false;
};

/// An authentication method for which the client runs a program in a terminal.
struct TerminalAuth {
  std::string id;
  std::string name;
  std::string description;
  /// What follows the arguments that the client has started the agent with.
  std::vector<std::string> further_args;
  /// The whole command, for a client that reads it from `_meta`.
  std::string program;
  std::vector<std::string> args;
};

struct AgentInfo {
  std::string name;
  std::string title;
  std::string version;
  std::optional<TerminalAuth> auth;
};

enum class Opening : std::uint8_t { create, load, resume, fork };

struct McpServer {
  std::string name;
  /// For a type other than `stdio` or `http`, only the name is read.
  std::string type;
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::string url;
  std::map<std::string, std::string> headers;
};

struct OpenSession {
  Opening opening = Opening::create;
  /// Names the stored session to load, resume or fork.
  std::string session_id;
  std::string cwd;
  std::vector<std::string> additional_directories;
  std::vector<McpServer> mcp_servers;
  /// `_meta.galley.scratch`: work in a new folder instead.
  bool scratch = false;
  /// `_meta.galley.sideChat`: the fork can only read.
  bool side_chat = false;
  /// `_meta.galley.ownDraft`: the fork gets a copy of the draft.
  bool own_draft = false;
  /// `_meta.galley.mayBeUnstored`: if there is no such session to resume, start one with that id.
  bool may_be_unstored = false;
};

struct StoredSession {
  std::string id;
  std::string cwd;
  std::string title;
  /// The time is in ISO 8601 form.
  std::string updated_at;
  /// The remaining fields are sent in `_meta.galley`.
  std::string parent;
  size_t waiting_files = 0;
  bool is_open = false;
  bool shares_draft = false;
};

struct Choice {
  std::string id;
  std::string name;
  std::string description;
};

/// The config option that ACP's older mode methods set too.
inline constexpr const char* mode_option_id = "mode";

struct ConfigOption {
  std::string id;
  std::string name;
  /// The category tells a client where to show the option. It may be empty.
  std::string category;
  std::string current;
  std::vector<Choice> choices;
};

struct SessionInfo {
  std::string id;
  /// The first option is the mode.
  std::vector<ConfigOption> options;
  /// The remaining fields are sent in `_meta.galley`.
  std::vector<std::string> roots;
  std::string draft_backend;
  bool is_sandboxed = false;
};

struct TextBlock {
  std::string text;
};

/// A mentioned file, with its text if the client embedded that.
struct ResourceBlock {
  std::string uri;
  std::optional<std::string> text;
};

struct ImageBlock {
  std::string mime_type;
  std::string base64;
};

using PromptBlock = std::variant<TextBlock, ResourceBlock, ImageBlock>;

struct Prompt {
  std::string session_id;
  std::vector<PromptBlock> blocks;
  /// `_meta.galley.openFile`: what the user is looking at.
  std::optional<extension::OpenFile> open_file;
  /// `_meta.galley.messageId`, which the client chooses. It may be empty.
  std::string message_id;
};

/// Why a model cannot answer, in words that suit an editor.
struct ModelFault {
  std::string cause;
  bool needs_set_up = false;
  /// The name of the guest that needs a login, if that is the cause.
  std::string log_in;
};

/// The parameters of `_galley/checkModel`.
struct ModelCheck {
  /// The folder whose configuration counts too. It may be empty.
  std::string cwd;
  std::string model;
  bool sends_prompt = false;
};

enum class StopReason : std::uint8_t {
  end_turn,
  max_tokens,
  max_turn_requests,
  refusal,
  cancelled
};

enum class ToolKind : std::uint8_t {
  read,
  edit,
  remove,
  move,
  search,
  execute,
  fetch,
  switch_mode,
  other
};
enum class ToolStatus : std::uint8_t { pending, in_progress, completed, failed };

struct Diff {
  std::string path;
  /// Unset for a new file.
  std::optional<std::string> old_text;
  std::string new_text;
};

using ToolContent = std::variant<TextBlock, Diff>;

struct ToolCall {
  std::string id;
  std::string title;
  ToolKind kind = ToolKind::other;
  ToolStatus status = ToolStatus::pending;
  std::vector<ToolContent> content;
  std::vector<std::string> locations;
  /// The arguments are JSON text, and are sent as a string if they do not parse.
  std::string raw_input;
  /// The summary is sent in `_meta.galley`, unless it is empty.
  std::string summary;
};

struct Location {
  std::string path;
  /// Lines count from 1.
  size_t line = 0;
};

/// A field that is unset keeps its value. New content replaces the old, and never appends.
struct ToolCallUpdate {
  std::string id;
  std::optional<ToolStatus> status;
  std::optional<std::vector<ToolContent>> content;
  std::optional<Location> location;
  std::string summary;
};

/// Says who is speaking. Any but the model is named in `_meta.galley.voice`.
enum class Speaker : std::uint8_t { model, notice, listing };

struct MessageChunk {
  std::string text;
  Speaker speaker = Speaker::model;
  /// The notice marks a turn that did not finish.
  bool marks_unfinished_turn = false;
  /// The notice says that the reply that was streaming is void.
  bool discards_reply = false;
  /// The notice asks the editor to go on in this stored session.
  std::string opens_session;
};

struct UserChunk {
  std::string text;
  /// The turn that the message began, counted from 1, or zero.
  size_t turn = 0;
};

struct PlanEntry {
  std::string content;
  /// A plan's entry is never `failed`.
  ToolStatus status = ToolStatus::pending;
};

struct PlanUpdate {
  std::vector<PlanEntry> entries;
};

/// Says how full the model's context is. All numbers count tokens.
struct UsageUpdate {
  std::int64_t used = 0;
  std::int64_t size = 0;
  /// The remaining fields are sent in `_meta.galley`.
  std::string model;
  std::int64_t input = 0;
  std::int64_t cached = 0;
  std::int64_t output = 0;
  /// The session's cost in US dollars, if any of it is known. This alone is sent as ACP's `cost`.
  std::optional<double> cost;
  bool is_cost_partial = false;
};

struct TitleUpdate {
  std::string title;
};

struct ThoughtChunk {
  std::string text;
};

struct ModeUpdate {
  std::string mode_id;
};

struct ConfigUpdate {
  std::vector<ConfigOption> options;
};

struct CommandInfo {
  std::string name;
  std::string description;
  /// The hint describes the command's arguments. It may be empty.
  std::string hint;
};

struct CommandsUpdate {
  std::vector<CommandInfo> commands;
};

using SessionUpdate =
    std::variant<MessageChunk, ThoughtChunk, ToolCall, ToolCallUpdate, ModeUpdate, ConfigUpdate,
                 CommandsUpdate, UserChunk, PlanUpdate, UsageUpdate, TitleUpdate>;

/// A question for a form, which takes one of the choices or the user's own words.
struct FormQuestion {
  std::string tool_call_id;
  std::string text;
  std::vector<std::string> choices;
};

enum class OptionKind : std::uint8_t {
  allow_once,
  allow_always,
  reject_once,
  reject_always,
  /// A second `allow_always`, with the id `draft`. It comes last of the two, so that a client that
  /// takes the first of a kind never picks it.
  draft
};

/// Some clients key options by kind, so the kind is also the id: offer one of each at most.
struct PermissionOption {
  OptionKind kind;
  std::string name;
};

}  // namespace galley::acp
