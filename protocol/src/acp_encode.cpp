#include <nlohmann/json.hpp>

#include "acp_codec.hpp"
#include "galley/protocol/extension.hpp"

namespace galley::acp {
namespace {

const char* name_of(ToolKind kind) {
  switch (kind) {
    case ToolKind::read:
      return "read";
    case ToolKind::edit:
      return "edit";
    case ToolKind::remove:
      return "delete";
    case ToolKind::move:
      return "move";
    case ToolKind::search:
      return "search";
    case ToolKind::execute:
      return "execute";
    case ToolKind::fetch:
      return "fetch";
    case ToolKind::switch_mode:
      return "switch_mode";
    case ToolKind::other:
      return "other";
  }
  return "";
}

const char* name_of(ToolStatus status) {
  switch (status) {
    case ToolStatus::pending:
      return "pending";
    case ToolStatus::in_progress:
      return "in_progress";
    case ToolStatus::completed:
      return "completed";
    case ToolStatus::failed:
      return "failed";
  }
  return "";
}

Json text_block(const std::string& text) {
  return {{"type", "text"}, {"text", text}};
}

Json encode_content(const ToolContent& content) {
  if (const auto* block = std::get_if<TextBlock>(&content)) {
    return {{"type", "content"}, {"content", text_block(block->text)}};
  }
  const auto& diff = std::get<Diff>(content);
  return {{"type", "diff"},
          {"path", diff.path},
          {"oldText", diff.old_text ? Json(*diff.old_text) : Json()},
          {"newText", diff.new_text}};
}

Json encode_contents(const std::vector<ToolContent>& contents) {
  Json list = Json::array();
  for (const ToolContent& content : contents) {
    list.push_back(encode_content(content));
  }
  return list;
}

Json encode_choices(const ConfigOption& option, const char* id_key) {
  Json list = Json::array();
  for (const auto& [id, name, description] : option.choices) {
    list.push_back({{id_key, id}, {"name", name}});
    if (!description.empty()) list.back()["description"] = description;
  }
  return list;
}

Json tagged(const char* tag, Json fields) {
  fields["sessionUpdate"] = tag;
  return fields;
}

Json encode(const MessageChunk& chunk) {
  Json fields = {{"content", text_block(chunk.text)}};
  if (chunk.speaker != Speaker::model)
    fields["_meta"]["galley"]["voice"] = chunk.speaker == Speaker::notice ? "notice" : "listing";
  return tagged("agent_message_chunk", std::move(fields));
}

Json encode(const UserChunk& chunk) {
  return tagged("user_message_chunk", {{"content", text_block(chunk.text)}});
}

Json encode(const PlanUpdate& update) {
  Json entries = Json::array();
  for (const auto& [content, status] : update.entries) {
    entries.push_back({{"content", content}, {"priority", "medium"}, {"status", name_of(status)}});
  }
  return tagged("plan", {{"entries", std::move(entries)}});
}

Json encode(const UsageUpdate& update) {
  Json fields = {{"used", update.used}, {"size", update.size}};
  fields["_meta"]["galley"] = {{"model", update.model},
                               {"input", update.input},
                               {"cached", update.cached},
                               {"output", update.output}};
  return tagged("usage_update", std::move(fields));
}

Json encode(const TitleUpdate& update) {
  return tagged("session_info_update", {{"title", update.title}});
}

Json encode(const ThoughtChunk& chunk) {
  return tagged("agent_thought_chunk", {{"content", text_block(chunk.text)}});
}

Json encode(const ToolCall& call) {
  return tagged("tool_call", encode_tool_call(call));
}

Json encode(const ToolCallUpdate& update) {
  Json fields = {{"toolCallId", update.id}};
  if (update.status) fields["status"] = name_of(*update.status);
  if (update.content) fields["content"] = encode_contents(*update.content);
  if (const auto& at = update.location)
    fields["locations"].push_back({{"path", at->path}, {"line", at->line}});
  if (!update.summary.empty()) fields["_meta"]["galley"]["summary"] = update.summary;
  return tagged("tool_call_update", std::move(fields));
}

Json encode(const ModeUpdate& update) {
  return tagged("current_mode_update", {{"currentModeId", update.mode_id}});
}

Json encode(const ConfigUpdate& update) {
  return tagged("config_option_update", {{"configOptions", encode_config_options(update.options)}});
}

Json encode(const CommandsUpdate& update) {
  Json list = Json::array();
  for (const CommandInfo& command : update.commands) {
    list.push_back({{"name", command.name}, {"description", command.description}});
    if (!command.hint.empty()) list.back()["input"] = {{"hint", command.hint}};
  }
  return tagged("available_commands_update", {{"availableCommands", std::move(list)}});
}

}  // namespace

const char* name_of(StopReason reason) {
  switch (reason) {
    case StopReason::end_turn:
      return "end_turn";
    case StopReason::max_tokens:
      return "max_tokens";
    case StopReason::max_turn_requests:
      return "max_turn_requests";
    case StopReason::refusal:
      return "refusal";
    case StopReason::cancelled:
      return "cancelled";
  }
  return "";
}

const char* name_of(OptionKind kind) {
  switch (kind) {
    case OptionKind::allow_once:
      return "allow_once";
    case OptionKind::allow_always:
      return "allow_always";
    case OptionKind::reject_once:
      return "reject_once";
    case OptionKind::reject_always:
      return "reject_always";
  }
  return "";
}

Json encode_initialize(const AgentInfo& info) {
  Json capabilities = {{"loadSession", true},
                       {"mcpCapabilities", {{"http", true}, {"sse", false}}},
                       {"promptCapabilities", {{"embeddedContext", true}, {"image", true}}},
                       {"_meta",
                        {{"galley",
                          {{"version", extension::version},
                           {"scratch", true},
                           {"sideChat", true},
                           {"steering", true}}}}}};
  for (const char* name : {"additionalDirectories", "close", "delete", "fork", "list", "resume"}) {
    capabilities["sessionCapabilities"][name] = Json::object();
  }
  return {{"protocolVersion", protocol_version},
          {"agentCapabilities", capabilities},
          {"agentInfo", {{"name", info.name}, {"title", info.title}, {"version", info.version}}},
          {"authMethods", Json::array()}};
}

Json encode_sessions(const std::vector<StoredSession>& sessions) {
  Json list = Json::array();
  for (const StoredSession& session : sessions) {
    Json meta = {{"waitingFiles", session.waiting_files}, {"open", session.is_open}};
    if (!session.parent.empty()) meta["parent"] = session.parent;
    list.push_back({{"sessionId", session.id},
                    {"cwd", session.cwd},
                    {"title", session.title},
                    {"updatedAt", session.updated_at},
                    {"_meta", {{"galley", meta}}}});
  }
  return {{"sessions", std::move(list)}};
}

Json encode_session(const SessionInfo& session, Opening opening) {
  const ConfigOption& mode = session.options.front();
  const Json meta = {{"roots", session.roots},
                     {"draft", session.draft_backend},
                     {"sandboxed", session.is_sandboxed}};
  Json result = {
      {"modes", {{"currentModeId", mode.current}, {"availableModes", encode_choices(mode, "id")}}},
      {"configOptions", encode_config_options(session.options)},
      {"_meta", {{"galley", meta}}}};
  if (opening == Opening::create || opening == Opening::fork) result["sessionId"] = session.id;
  return result;
}

Json encode_config_options(const std::vector<ConfigOption>& options) {
  Json list = Json::array();
  for (const ConfigOption& option : options) {
    list.push_back({{"id", option.id},
                    {"name", option.name},
                    {"type", "select"},
                    {"currentValue", option.current},
                    {"options", encode_choices(option, "value")}});
    if (!option.category.empty()) list.back()["category"] = option.category;
  }
  return list;
}

Json encode_update(const SessionUpdate& update) {
  return std::visit([](const auto& alternative) { return encode(alternative); }, update);
}

Json encode_tool_call(const ToolCall& call) {
  Json fields = {{"toolCallId", call.id},
                 {"title", call.title},
                 {"kind", name_of(call.kind)},
                 {"status", name_of(call.status)},
                 {"content", encode_contents(call.content)},
                 {"locations", Json::array()}};
  for (const std::string& path : call.locations) {
    fields["locations"].push_back({{"path", path}});
  }
  if (!call.summary.empty()) fields["_meta"]["galley"]["summary"] = call.summary;
  try {
    if (!call.raw_input.empty()) fields["rawInput"] = parse_json(call.raw_input);
  } catch (const JsonError&) {
    fields["rawInput"] = call.raw_input;
  }
  return fields;
}

}  // namespace galley::acp
