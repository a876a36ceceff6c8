#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "mcp/tool.hpp"
#include "mcp/transport.hpp"

namespace galley::mcp {

/// Speaks to one server, in either generation of the protocol. It owns the transport, and a thread
/// that listens for changes. Any thread may call it, and each method throws on `stop`.
class Client {
 public:
  /// Returns once a version is agreed. `server` must outlive the client.
  Client(const config::McpServer& server, const Host& host, ChangeListener on_change,
         const std::stop_token& stop);

  const std::string& version() const { return version_; }
  /// Returns the tools in order of name.
  std::vector<Tool> list_tools(const std::stop_token& stop);
  /// `arguments` is a JSON object.
  Outcome call(const Tool& tool, const std::string& arguments, const std::stop_token& stop);

 private:
  bool is_stateless() const { return version_ == stateless_version; }
  void open_transport();
  void negotiate_version(const std::stop_token& stop);
  bool discover(const std::stop_token& stop);
  void initialize(const std::stop_token& stop);
  Json handshake(const std::stop_token& stop);
  void set_capabilities(std::string version, const Json& server_info);
  Json request(const std::string& method, Json params, const std::stop_token& stop,
               std::vector<std::string> headers = {});
  Json result_in(const Json& response) const;
  void watch(const std::stop_token& stop);

  const config::McpServer& server_;
  Host host_;
  ChangeListener on_change_;
  std::unique_ptr<Transport> transport_;
  std::string version_;
  bool has_tools_ = true;
  bool announces_changes_ = false;
  std::mutex handshake_mutex_;
  std::atomic<bool> is_initialized_ = false;
  std::jthread watcher_;
};

}  // namespace galley::mcp
