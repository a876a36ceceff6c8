#include "mcp/client.hpp"

#include <fmt/format.h>

#include <array>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"
#include "mcp/deadline.hpp"

namespace galley::mcp {
namespace {

/// The protocol versions that have a handshake, newest first.
constexpr std::array<std::string_view, 5> handshake_versions = {
    "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"};
/// Some older servers answer nothing before the handshake.
constexpr auto probe_timeout = std::chrono::seconds(5);
constexpr auto longest_pause = std::chrono::seconds(60);
constexpr size_t listed_limit = 1000;
constexpr int round_limit = 10;

Json client_info() {
  return {{"name", "galley"}, {"version", GALLEY_VERSION}};
}

Json stateless_meta() {
  return {{"io.modelcontextprotocol/protocolVersion", stateless_version},
          {"io.modelcontextprotocol/clientCapabilities", Json::object()},
          {"io.modelcontextprotocol/clientInfo", client_info()}};
}

}  // namespace

Client::Client(const config::McpServer& server, const Host& host, ChangeListener on_change,
               const std::stop_token& stop)
    : server_(server), host_(host), on_change_(std::move(on_change)) {
  open_transport();
  negotiate_version(stop);
  if (announces_changes_)
    watcher_ = std::jthread([this](const std::stop_token& end) { watch(end); });
}

void Client::open_transport() {
  transport_.reset();
  transport_ = server_.url.empty() ? open_stdio(server_, host_, on_change_)
                                   : open_http(server_, host_, on_change_);
}

void Client::negotiate_version(const std::stop_token& stop) {
  const Deadline probe(stop, probe_timeout);
  try {
    if (!discover(probe.token())) initialize(stop);
  } catch (const ServerExited&) {
    // Other older servers exit at a method that they do not know.
    open_transport();
    initialize(stop);
  } catch (const ErrorResponse&) {
    // It may be a stateless server that was only slow to start.
    if (!probe.has_passed() || !discover(stop)) throw;
  }
}

/// Returns whether the server speaks the stateless version.
bool Client::discover(const std::stop_token& stop) {
  transport_->set_version(std::string(stateless_version));
  try {
    const Json response = transport_->request("server/discover", {{"_meta", stateless_meta()}},
                                              {"Mcp-Method: server/discover"}, stop);
    const Json& result = member(response, "result");
    const Json& versions = list_in(result, "supportedVersions");
    if (std::count(versions.begin(), versions.end(), Json(stateless_version)) == 0) return false;
    set_capabilities(std::string(stateless_version), result);
    return true;
  } catch (const ErrorResponse&) {
    return false;
  }
}

void Client::initialize(const std::stop_token& stop) {
  const Json server_info = handshake(stop);
  set_capabilities(text_in(server_info, "protocolVersion"), server_info);
}

Json Client::handshake(const std::stop_token& stop) {
  const std::lock_guard lock(handshake_mutex_);
  is_initialized_ = false;
  transport_->set_version("");
  const Json params = {{"protocolVersion", handshake_versions.front()},
                       {"capabilities", Json::object()},
                       {"clientInfo", client_info()}};
  Json server_info = result_in(transport_->request("initialize", params, {}, stop));
  const std::string version = text_in(server_info, "protocolVersion");
  if (std::ranges::count(handshake_versions, version) == 0)
    throw Error("speaks version \"{}\" of MCP, which Galley does not", shorten(version, 40));
  transport_->set_version(version);
  transport_->notify("notifications/initialized", stop);
  is_initialized_ = !stop.stop_requested();
  return server_info;
}

void Client::set_capabilities(std::string version, const Json& server_info) {
  version_ = std::move(version);
  const Json& tools = member(server_info, "capabilities", "tools");
  has_tools_ = !tools.is_null();
  announces_changes_ = member(tools, "listChanged") == true;
}

Json Client::result_in(const Json& response) const {
  if (response.is_null()) throw Error("was stopped");
  const Json& error = member(response, "error");
  if (error.is_null()) return member(response, "result");
  const std::string message = without_credentials(text_in(error, "message"), server_);
  const Json& versions = list_in(error, "data", "supported");
  throw ErrorResponse(fmt::format(
      "answered with an error: {}{}", shorten(message, 2000),
      versions.empty() ? "" : fmt::format(". It speaks {}", shorten(dump_json(versions), 200))));
}

Json Client::request(const std::string& method, Json params, const std::stop_token& stop,
                     std::vector<std::string> headers) {
  if (is_stateless()) {
    params["_meta"] = stateless_meta();
    headers.push_back("Mcp-Method: " + method);
    return result_in(transport_->request(method, params, headers, stop));
  }
  // A handshake that failed, as while the server was restarting, has left no session to expire.
  if (!is_initialized_) handshake(stop);
  try {
    return result_in(transport_->request(method, params, {}, stop));
  } catch (const SessionExpired&) {
    handshake(stop);
  }
  return result_in(transport_->request(method, params, {}, stop));
}

std::vector<Tool> Client::list_tools(const std::stop_token& stop) {
  std::vector<Tool> tools;
  Json params = Json::object();
  for (size_t pages = 1; has_tools_; ++pages) {
    const Json page = request("tools/list", params, stop);
    for (const Json& listed : list_in(page, "tools")) {
      if (auto tool = read_tool(listed, server_)) tools.push_back(*std::move(tool));
    }
    if (std::max(tools.size(), pages) > listed_limit)
      throw Error("lists more than {} tools or pages", listed_limit);
    if (text_in(page, "nextCursor").empty()) break;
    params["cursor"] = page["nextCursor"];
  }
  std::ranges::stable_sort(tools, {}, &Tool::name);
  tools.erase(std::ranges::unique(tools, {}, &Tool::name).begin(), tools.end());
  return tools;
}

Outcome Client::call(const Tool& tool, const std::string& arguments, const std::stop_token& stop) {
  Json params = {{"name", tool.name}, {"arguments", parse_json(arguments)}};
  const std::vector<std::string> headers = call_headers(tool, params["arguments"]);
  for (int round = 0; round < round_limit; ++round) {
    const Json result = request("tools/call", params, stop, headers);
    if (text_in(result, "resultType") != "input_required") return read_outcome(result, server_);
    // With no question in it, that only means to call again.
    if (!member(result, "inputRequests").empty() || !result.contains("requestState")) break;
    params["requestState"] = result["requestState"];
  }
  throw Error("wants further input for this call, which Galley cannot give");
}

void Client::watch(const std::stop_token& stop) {
  const Json subscription = {{"notifications", {{"toolsListChanged", true}}}};
  for (std::chrono::seconds pause(1);; pause = std::min(2 * pause, longest_pause)) {
    try {
      if (is_stateless()) request("subscriptions/listen", subscription, stop);
      if (!is_stateless() && !transport_->listen(stop)) return;
    } catch (const ServerExited&) {
      return;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is tried again.
    }
    if (!sleep_for(pause, stop)) return;
    // A change during the pause is not announced again.
    on_change_();
  }
}

}  // namespace galley::mcp
