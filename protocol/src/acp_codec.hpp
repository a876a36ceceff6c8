#pragma once

#include "galley/protocol/acp.hpp"
#include "galley/protocol/json.hpp"

namespace galley::acp {

// Decoders ignore unknown keys, and throw `rpc::Error` naming a missing or mistyped one.

ClientInfo decode_initialize(const Json& params);
OpenSession decode_open_session(Opening opening, const Json& params);
/// Returns the folder whose sessions to list, or an empty string for all folders.
std::string decode_listed_folder(const Json& params);
Prompt decode_prompt(const Json& params);
ModelCheck decode_model_check(const Json& params);

Json encode_initialize(const AgentInfo& info, const ClientInfo& client);
Json encode_session(const SessionInfo& session, Opening opening);
Json encode_sessions(const std::vector<StoredSession>& sessions);
Json encode_config_options(const std::vector<ConfigOption>& options);
Json encode_update(const SessionUpdate& update);
Json encode_tool_call(const ToolCall& call);
const char* name_of(StopReason reason);
const char* name_of(OptionKind kind);
Json encode_form(const FormQuestion& question);
std::string decode_form_answer(const Json& result);

}  // namespace galley::acp
