#include <nlohmann/json.hpp>

#include <map>

#include "acp_codec.hpp"
#include "galley/protocol/extension.hpp"

namespace galley::acp {

NLOHMANN_JSON_SERIALIZE_ENUM(ToolKind, {{ToolKind::read, "read"},
                                        {ToolKind::edit, "edit"},
                                        {ToolKind::remove, "delete"},
                                        {ToolKind::move, "move"},
                                        {ToolKind::search, "search"},
                                        {ToolKind::execute, "execute"},
                                        {ToolKind::fetch, "fetch"},
                                        {ToolKind::switch_mode, "switch_mode"},
                                        {ToolKind::other, "other"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ToolStatus, {{ToolStatus::pending, "pending"},
                                          {ToolStatus::in_progress, "in_progress"},
                                          {ToolStatus::completed, "completed"},
                                          {ToolStatus::failed, "failed"}})

static void to_json(Json& json, const TextBlock& block) {
  json = {{"type", "text"}, {"text", block.text}};
}

static void to_json(Json& json, const ToolContent& content) {
  if (const auto* diff = std::get_if<Diff>(&content)) {
    json = {{"type", "diff"},
            {"path", diff->path},
            {"oldText", diff->old_text ? Json(*diff->old_text) : Json()},
            {"newText", diff->new_text}};
  } else {
    json = {{"type", "content"}, {"content", std::get<TextBlock>(content)}};
  }
}

namespace {

Json encode_choices(const ConfigOption& option, const char* id_key) {
  Json list = Json::array();
  for (const auto& [id, name, description] : option.choices) {
    list.push_back({{id_key, id}, {"name", name}});
    if (!description.empty()) list.back()["description"] = description;
  }
  return list;
}

Json encode_auth(const TerminalAuth& auth, const ClientInfo& client) {
  Json method = {{"id", auth.id}, {"name", auth.name}, {"description", auth.description}};
  if (client.has_terminal_auth) {
    method["type"] = "terminal";
    method["args"] = auth.further_args;
  }
  if (client.has_meta_terminal_auth) {
    method["_meta"]["terminal-auth"] = {
        {"label", auth.name}, {"command", auth.program}, {"args", auth.args}};
  }
  return method;
}

Json tagged(const char* tag, Json fields) {
  fields["sessionUpdate"] = tag;
  return fields;
}

Json encode(const MessageChunk& chunk) {
  Json fields = {{"content", TextBlock{chunk.text}}};
  if (chunk.speaker != Speaker::model)
    fields["_meta"]["galley"]["voice"] = chunk.speaker == Speaker::notice ? "notice" : "listing";
  if (chunk.marks_unfinished_turn) fields["_meta"]["galley"]["unfinished"] = true;
  if (chunk.discards_reply) fields["_meta"]["galley"]["discards"] = true;
  if (!chunk.opens_session.empty()) fields["_meta"]["galley"]["opens"] = chunk.opens_session;
  return tagged("agent_message_chunk", std::move(fields));
}

Json encode(const UserChunk& chunk) {
  Json fields = {{"content", TextBlock{chunk.text}}};
  if (chunk.turn != 0) fields["_meta"]["galley"]["turn"] = chunk.turn;
  return tagged("user_message_chunk", std::move(fields));
}

Json encode(const PlanUpdate& update) {
  Json entries = Json::array();
  for (const auto& [content, status] : update.entries) {
    entries.push_back({{"content", content}, {"priority", "medium"}, {"status", status}});
  }
  return tagged("plan", {{"entries", std::move(entries)}});
}

Json encode(const UsageUpdate& update) {
  Json fields = {{"used", update.used}, {"size", update.size}};
  fields["_meta"]["galley"] = {{"model", update.model},
                               {"input", update.input},
                               {"cached", update.cached},
                               {"output", update.output}};
  if (update.cost) fields["cost"] = {{"amount", *update.cost}, {"currency", "USD"}};
  if (update.is_cost_partial) fields["_meta"]["galley"]["costIsPartial"] = true;
  return tagged("usage_update", std::move(fields));
}

Json encode(const TitleUpdate& update) {
  return tagged("session_info_update", {{"title", update.title}});
}

Json encode(const ThoughtChunk& chunk) {
  return tagged("agent_thought_chunk", {{"content", TextBlock{chunk.text}}});
}

Json encode(const ToolCall& call) {
  return tagged("tool_call", encode_tool_call(call));
}

Json encode(const ToolCallUpdate& update) {
  Json fields = {{"toolCallId", update.id}};
  if (update.status) fields["status"] = *update.status;
  if (update.content) fields["content"] = *update.content;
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
  static const std::map<StopReason, const char*> names = {
      {StopReason::end_turn, "end_turn"},
      {StopReason::max_tokens, "max_tokens"},
      {StopReason::max_turn_requests, "max_turn_requests"},
      {StopReason::refusal, "refusal"},
      {StopReason::cancelled, "cancelled"}};
  return names.at(reason);
}

const char* name_of(OptionKind kind) {
  static const std::map<OptionKind, const char*> names = {
      {OptionKind::allow_once, "allow_once"},
      {OptionKind::allow_always, "allow_always"},
      {OptionKind::reject_once, "reject_once"},
      {OptionKind::reject_always, "reject_always"},
      {OptionKind::draft, "draft"}};
  return names.at(kind);
}

Json encode_initialize(const AgentInfo& info, const ClientInfo& client) {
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
  Json methods = Json::array();
  if (info.auth) methods.push_back(encode_auth(*info.auth, client));
  return {{"protocolVersion", protocol_version},
          {"agentCapabilities", capabilities},
          {"agentInfo", {{"name", info.name}, {"title", info.title}, {"version", info.version}}},
          {"authMethods", methods}};
}

Json encode_sessions(const std::vector<StoredSession>& sessions) {
  Json list = Json::array();
  for (const StoredSession& session : sessions) {
    Json meta = {{"waitingFiles", session.waiting_files}, {"open", session.is_open}};
    if (!session.parent.empty()) meta["parent"] = session.parent;
    if (session.shares_draft) meta["sharesDraft"] = true;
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

Json encode_form(const FormQuestion& question) {
  const char* title = question.choices.empty() ? "Your answer" : "Or in your own words";
  Json fields = {{"text", {{"type", "string"}, {"title", title}}}};
  if (!question.choices.empty())
    fields["choice"] = {{"type", "string"}, {"title", "Your answer"}, {"enum", question.choices}};
  return {{"mode", "form"},
          {"toolCallId", question.tool_call_id},
          {"message", question.text},
          {"requestedSchema", {{"type", "object"}, {"properties", std::move(fields)}}}};
}

Json encode_tool_call(const ToolCall& call) {
  Json fields = {{"toolCallId", call.id}, {"title", call.title},     {"kind", call.kind},
                 {"status", call.status}, {"content", call.content}, {"locations", Json::array()}};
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
