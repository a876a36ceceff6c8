#include "mcp/client.hpp"

#include <fmt/format.h>

#include <algorithm>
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
constexpr size_t resources_at_once = 100;
constexpr size_t instructions_limit = size_t{4} * 1024;
constexpr int round_limit = 10;

Json client_info() {
  return {{"name", "galley"}, {"version", GALLEY_VERSION}};
}

Json stateless_meta() {
  return {{"io.modelcontextprotocol/protocolVersion", stateless_version},
          {"io.modelcontextprotocol/clientCapabilities", Json::object()},
          {"io.modelcontextprotocol/clientInfo", client_info()}};
}

template <typename Item>
void sort_by_unique_name(std::vector<Item>& items) {
  std::ranges::stable_sort(items, {}, &Item::name);
  items.erase(std::ranges::unique(items, {}, &Item::name).begin(), items.end());
}

}  // namespace

struct Client::ListKind {
  const char* method;
  /// The member of a result that has the items.
  const char* key;
};

struct Client::Listing {
  std::vector<Json> items;
  /// The cursor is empty at the end of the list.
  std::string next_cursor;
};

Client::Client(const config::McpServer& server, const Host& host, ChangeListener on_change,
               const std::stop_token& stop)
    : server_(server), host_(host), on_change_(std::move(on_change)) {
  open_transport();
  negotiate_version(stop);
  if (!announced_lists_.empty())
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
    // The server may be a stateless one that was only slow to start.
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
  if (is_initialized_) ++handshake_count_;
  return server_info;
}

/// Several threads may find the session gone, and a second handshake would end the first one's.
void Client::renew_session(size_t known_count, const std::stop_token& stop) {
  const std::lock_guard lock(handshake_mutex_);
  if (handshake_count_ == known_count || !is_initialized_) handshake(stop);
}

void Client::set_capabilities(std::string version, const Json& server_info) {
  version_ = std::move(version);
  const std::string instructions =
      without_credentials(text_in(server_info, "instructions"), server_);
  instructions_ = shorten(trim(instructions), instructions_limit);
  const Json& capabilities = member(server_info, "capabilities");
  serves_tools_ = !member(capabilities, "tools").is_null();
  serves_prompts_ = !member(capabilities, "prompts").is_null();
  serves_resources_ = !member(capabilities, "resources").is_null();
  for (const char* name : {"tools", "prompts", "resources"}) {
    if (member(capabilities, name, "listChanged") == true) announced_lists_.emplace_back(name);
  }
}

Json Client::result_in(const Json& response) const {
  if (response.is_null()) throw Error("was stopped");
  const Json& error = member(response, "error");
  if (error.is_null()) return member(response, "result");
  std::string message = text_in(error, "message");
  const Json& details = member(error, "data");
  const bool has_details = details.is_string() ? !text_in(error, "data").empty() : !details.empty();
  if (const Json& versions = list_in(error, "data", "supported"); !versions.empty()) {
    message += ". It speaks " + dump_json(versions);
  } else if (has_details) {
    message += " " + dump_json(details);
  }
  throw ErrorResponse("answered with an error: " +
                      shorten(without_credentials(message, server_), 2000));
}

Json Client::request(const std::string& method, Json params, const std::stop_token& stop,
                     std::vector<std::string> headers) {
  if (is_stateless()) {
    params["_meta"] = stateless_meta();
    headers.push_back("Mcp-Method: " + method);
    return result_in(transport_->request(method, params, headers, stop));
  }
  // A handshake that failed, as while the server was restarting, has left no session to expire.
  if (const size_t count = handshake_count_; !is_initialized_) renew_session(count, stop);
  const size_t count = handshake_count_;
  try {
    return result_in(transport_->request(method, params, {}, stop));
  } catch (const SessionExpired&) {
    renew_session(count, stop);
  }
  return result_in(transport_->request(method, params, {}, stop));
}

Json Client::request_until_complete(const std::string& method, Json params,
                                    const std::stop_token& stop,
                                    const std::vector<std::string>& headers) {
  for (int round = 0; round < round_limit; ++round) {
    Json result = request(method, params, stop, headers);
    const std::string type = text_in(result, "resultType");
    if (type.empty() || type == "complete") return result;
    if (type != "input_required")
      throw Error("gave a result of the unknown type \"{}\"", shorten(type, 40));
    // With no question in it, that only means to ask again.
    if (!member(result, "inputRequests").empty() || !result.contains("requestState")) break;
    params["requestState"] = result["requestState"];
  }
  throw Error("wants further input for this call, which Galley cannot give");
}

/// Follows the pages from `cursor` until it has `enough` items.
Client::Listing Client::list(const ListKind& kind, const std::string& cursor, size_t enough,
                             const std::stop_token& stop) {
  Listing listing;
  Json params = Json::object();
  if (!cursor.empty()) params["cursor"] = cursor;
  for (size_t pages = 0; pages < listed_limit; ++pages) {
    const Json page = request(kind.method, params, stop);
    const Json& items = list_in(page, kind.key);
    listing.items.insert(listing.items.end(), items.begin(), items.end());
    const Json& next = member(page, "nextCursor");
    if (!next.is_string() || next == member(params, "cursor")) return listing;
    // An empty cursor leads on since 2026-07-28. Older servers end their lists with one.
    const std::string next_cursor = next.get<std::string>();
    if (next_cursor.empty() && !is_stateless()) return listing;
    if (!next_cursor.empty() && listing.items.size() >= enough) {
      listing.next_cursor = next_cursor;
      return listing;
    }
    params["cursor"] = next_cursor;
  }
  throw Error("lists more than {} pages of {}", listed_limit, kind.key);
}

Client::Listing Client::list_all(const ListKind& kind, const std::stop_token& stop) {
  Listing listing = list(kind, "", listed_limit + 1, stop);
  if (listing.items.size() > listed_limit)
    throw Error("lists more than {} {}", listed_limit, kind.key);
  return listing;
}

/// A server without templates often lacks the method too.
Client::Listing Client::list_templates(size_t enough, const std::stop_token& stop) {
  try {
    return list({"resources/templates/list", "resourceTemplates"}, "", enough, stop);
  } catch (const ErrorResponse&) {
    return {};
  }
}

std::vector<Tool> Client::list_tools(const std::stop_token& stop) {
  if (!serves_tools_) return {};
  std::vector<Tool> tools;
  const Listing listing = list_all({"tools/list", "tools"}, stop);
  for (const Json& listed : listing.items) {
    std::optional<Tool> tool = read_tool(listed, server_);
    if (!tool) continue;
    if (tool->has_invalid_header && is_stateless() && !server_.url.empty())
      tool->fault = "its schema has an invalid x-mcp-header";
    tools.push_back(*std::move(tool));
  }
  sort_by_unique_name(tools);
  return tools;
}

std::vector<Prompt> Client::list_prompts(const std::stop_token& stop) {
  if (!serves_prompts_) return {};
  std::vector<Prompt> prompts;
  const Listing listing = list_all({"prompts/list", "prompts"}, stop);
  for (const Json& listed : listing.items) {
    if (auto prompt = read_prompt(listed, server_)) prompts.push_back(*std::move(prompt));
  }
  sort_by_unique_name(prompts);
  return prompts;
}

bool Client::lists_any_resource(const std::stop_token& stop) {
  return serves_resources_ && (!list_templates(1, stop).items.empty() ||
                               !list({"resources/list", "resources"}, "", 1, stop).items.empty());
}

Outcome Client::call(const Tool& tool, const std::string& arguments, const std::stop_token& stop) {
  const Json params = {{"name", tool.name}, {"arguments", parse_json(arguments)}};
  const std::vector<std::string> headers = call_headers(tool, params["arguments"]);
  return read_tool_result(request_until_complete("tools/call", params, stop, headers), server_);
}

Outcome Client::list_resources(const std::string& cursor, const std::stop_token& stop) {
  const Listing resources = list({"resources/list", "resources"}, cursor, resources_at_once, stop);
  const Listing templates = cursor.empty() ? list_templates(listed_limit, stop) : Listing();
  // This comes first, since a long text loses its end.
  std::string text = resources.next_cursor.empty()
                         ? ""
                         : fmt::format("More follow at the cursor {}\n", resources.next_cursor);
  const auto add_section = [&](std::string_view heading, const Listing& listing) {
    if (!listing.items.empty()) text += heading;
    for (const Json& item : listing.items) {
      text += describe_resource(item, server_) + "\n";
    }
  };
  add_section("Templates (RFC 6570), to fill in:\n", templates);
  add_section("Resources:\n", resources);
  return {.text = text.empty() ? "The server lists no resources." : std::string(trim(text))};
}

Outcome Client::read_resource(const std::string& uri, const std::stop_token& stop) {
  const Json params = {{"uri", uri}};
  const Json result = request_until_complete("resources/read", params, stop, {name_header(uri)});
  return read_resource_contents(result, server_);
}

Outcome Client::get_prompt(const std::string& name, const PromptArguments& arguments,
                           const std::stop_token& stop) {
  const Json params = {{"name", name}, {"arguments", arguments}};
  const Json result = request_until_complete("prompts/get", params, stop, {name_header(name)});
  return read_prompt_messages(result, server_);
}

void Client::watch(const std::stop_token& stop) {
  Json subscription;
  for (const std::string& name : announced_lists_) {
    subscription["notifications"][name + "ListChanged"] = true;
  }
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
