#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "config/mcp_server.hpp"
#include "galley/protocol/json.hpp"
#include "process/launcher.hpp"

/// A client for the Model Context Protocol. Its error messages complete the sentence "The server
/// ...".
namespace galley::mcp {

/// The first version with no handshake and no sessions.
inline constexpr std::string_view stateless_version = "2026-07-28";

/// The server's process is gone.
class ServerExited : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The server has answered with an error.
class ErrorResponse : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The server has forgotten its session, and did nothing.
class SessionExpired : public ErrorResponse {
 public:
  using ErrorResponse::ErrorResponse;
};

/// What a workspace gives its servers to run in, or to be reached through.
struct Host {
  /// Starts the servers that run in the sandbox.
  process::Launcher& launcher;
  sandbox::Sandbox& sandbox;
  std::string root;
  std::string home;
  /// How much of the draft a sandboxed server may write.
  sandbox::Access access = sandbox::Access::read_only;
};

/// Called, on any thread, when the server's lists may have changed or it has ended.
using ChangeListener = std::function<void()>;

/// Carries JSON-RPC to one server. Any thread may use it.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Returns the whole response, or on `stop` cancels it and returns null. Only HTTP uses
  /// `headers`.
  virtual Json request(const std::string& method, const Json& params,
                       const std::vector<std::string>& headers, const std::stop_token& stop) = 0;
  virtual void notify(const std::string& method, const std::stop_token& stop) = 0;
  /// Sets the protocol version for later messages. An empty one prepares for a new handshake.
  virtual void set_version(const std::string& /*version*/) {}
  /// Receives notifications until their stream ends. Returns false if there is no such stream.
  virtual bool listen(const std::stop_token& /*stop*/) { return false; }
};

std::unique_ptr<Transport> open_stdio(const config::McpServer& server, const Host& host,
                                      ChangeListener on_change);
std::unique_ptr<Transport> open_http(const config::McpServer& server, const Host& host,
                                     ChangeListener on_change);

/// A new subscription counts, since changes before it were not sent.
inline bool announces_list_change(std::string_view notification) {
  return notification == "notifications/tools/list_changed" ||
         notification == "notifications/prompts/list_changed" ||
         notification == "notifications/resources/list_changed" ||
         notification == "notifications/subscriptions/acknowledged";
}

inline bool can_be_cancelled(std::string_view method) {
  return method != "initialize" && method != "server/discover";
}

}  // namespace galley::mcp
