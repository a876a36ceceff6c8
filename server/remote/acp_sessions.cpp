#include "remote/acp_sessions.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/paths.hpp"
#include "remote/acp_paths.hpp"

namespace galley::remote {
namespace {

/// The ids of the relay's own requests start with this. The id of a session may follow.
constexpr std::string_view own_id_prefix = "galley-reconnect ";

Json own_request(const std::string& session_id, const std::string& method, Json params) {
  return {{"jsonrpc", "2.0"},
          {"id", std::string(own_id_prefix) + session_id},
          {"method", method},
          {"params", std::move(params)}};
}

Json session_update(const std::string& session_id, Json update) {
  return {{"jsonrpc", "2.0"},
          {"method", "session/update"},
          {"params", {{"sessionId", session_id}, {"update", std::move(update)}}}};
}

/// A resumed session can have other options than the editor shows, since it never stays in
/// `bypass`.
std::vector<Json> updates_after_resuming(const std::string& session_id, const Json& response) {
  if (session_id.empty()) return {};
  if (!response.contains("result")) {
    spdlog::warn("cannot resume session {}: {}", session_id, text_in(response, "error", "message"));
    return {};
  }
  const Json& result = member(response, "result");
  return {
      session_update(session_id, {{"sessionUpdate", "config_option_update"},
                                  {"configOptions", list_in(result, "configOptions")}}),
      session_update(session_id, {{"sessionUpdate", "current_mode_update"},
                                  {"currentModeId", text_in(result, "modes", "currentModeId")}})};
}

bool is_on_editors_machine(const Json& server) {
  if (!server.contains("url")) return true;
  const std::string url = lower_case(text_in(server, "url"));
  return url.find("://localhost") != std::string::npos ||
         url.find("://127.") != std::string::npos || url.find("://[::1]") != std::string::npos;
}

/// The same program, port or path would be something else on the other machine.
void drop_what_is_local(Json& params, const std::string& project) {
  if (member(params, "mcpServers").is_array()) {
    std::erase_if(params["mcpServers"].get_ref<Json::array_t&>(), [](const Json& server) {
      if (!is_on_editors_machine(server)) return false;
      spdlog::warn("the editor's MCP server {} is left out, since it is on this machine",
                   text_in(server, "name"));
      return true;
    });
  }
  if (member(params, "additionalDirectories").is_array()) {
    std::erase_if(
        params["additionalDirectories"].get_ref<Json::array_t&>(), [&](const Json& folder) {
          if (!folder.is_string() || sandbox::is_within(folder.get<std::string>(), project))
            return false;
          spdlog::warn("the folder {} is left out, since it is on this machine",
                       folder.get<std::string>());
          return true;
        });
  }
  // A `terminal-auth` login names a program by its path on the other machine.
  if (member(params, "clientCapabilities", "_meta").is_object())
    params["clientCapabilities"]["_meta"].erase("terminal-auth");
}

}  // namespace

std::vector<Json> AcpSessions::begin_connection(std::string project) {
  project_ = std::move(project);
  ++connection_number_;
  if (initialization_.is_null()) return {};
  std::vector<Json> requests;
  requests.push_back(own_request("", "initialize", initialization_));
  for (const auto& [id, opening] : sessions_) {
    Json params = opening.params;
    params["sessionId"] = id;
    params.erase("_meta");
    const auto unused = unused_sessions_.find(id);
    if (unused != unused_sessions_.end()) params["_meta"]["galley"]["mayBeUnstored"] = true;
    requests.push_back(own_request(id, "session/resume", std::move(params)));
    if (unused == unused_sessions_.end()) continue;
    for (const Request& choice : unused->second) {
      requests.push_back(own_request("", choice.method, choice.params));
    }
  }
  return requests;
}

std::vector<Json> AcpSessions::end_connection() {
  std::vector<Json> ids;
  for (const auto& [id, request] : std::exchange(requests_, {})) {
    ids.push_back(id);
  }
  return ids;
}

std::string AcpSessions::folder_for(const Json& params) const {
  if (std::string cwd = text_in(params, "cwd"); cwd.starts_with('/')) {
    while (cwd.size() > 1 && cwd.ends_with('/'))
      cwd.pop_back();
    // A client may know the paths on the other machine.
    return sandbox::is_within(cwd, project_) ? project_ : cwd;
  }
  const auto session = sessions_.find(text_in(params, "sessionId"));
  if (session != sessions_.end()) return session->second.folder;
  // A session is replayed before the request that loads it is answered.
  for (const auto& [id, request] : requests_) {
    if (text_in(request.params, "sessionId") == text_in(params, "sessionId")) return request.folder;
  }
  return "";
}

Json AcpSessions::from_editor(Json message) {
  if (!message.contains("method")) return answer_for_galley(std::move(message));
  const std::string folder = folder_for(member(message, "params"));
  if (member(message, "params").is_object()) {
    move_paths(message["params"], folder, project_);
    drop_what_is_local(message["params"], project_);
  }
  if (message.contains("id"))
    requests_[message["id"]] = {text_in(message, "method"), member(message, "params"), folder};
  return message;
}

/// Each connection numbers its questions anew, so a late answer must not pass for another's.
Json AcpSessions::answer_for_galley(Json response) const {
  const std::string id = text_in(response, "id");
  const auto [connection, original] = split_first_word(id);
  if (parse_count(connection) != connection_number_) return nullptr;
  response["id"] = parse_or_null(original);
  return response;
}

std::vector<Json> AcpSessions::from_galley(Json message) {
  if (message.contains("method")) {
    if (message.contains("id"))
      message["id"] = fmt::format("{} {}", connection_number_, dump_json(message["id"]));
    move_paths(message, project_, folder_for(member(message, "params")));
  } else if (const std::string id = text_in(message, "id"); id.starts_with(own_id_prefix)) {
    return updates_after_resuming(id.substr(own_id_prefix.size()), message);
  } else if (const auto request = requests_.extract(member(message, "id"))) {
    if (message.contains("result")) remember(request.mapped(), message["result"]);
    move_paths(message, project_, request.mapped().folder);
  }
  return std::vector<Json>(1, message);
}

void AcpSessions::remember(const Request& request, const Json& result) {
  const std::string& method = request.method;
  const std::string named = text_in(request.params, "sessionId");
  if (method == "initialize") initialization_ = request.params;
  if (method == "session/new" || method == "session/fork")
    sessions_[text_in(result, "sessionId")] = request;
  if (method == "session/load" || method == "session/resume") sessions_[named] = request;
  if (method == "session/close" || method == "session/delete") sessions_.erase(named);

  if (method == "session/new") unused_sessions_[text_in(result, "sessionId")] = {};
  if (method == "session/prompt" || !sessions_.contains(named)) unused_sessions_.erase(named);
  const auto unused = unused_sessions_.find(named);
  if (unused != unused_sessions_.end() && method.starts_with("session/set_"))
    unused->second.push_back(request);
}

}  // namespace galley::remote
