#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "mcp/tool.hpp"
#include "mcp/transport.hpp"

namespace galley::mcp {

/// A connection to one server, in whichever generation of the protocol that speaks. Any thread may
/// use it. Each method throws on `stop`.
class Client {
 public:
  /// Returns once a version is agreed. `server` must outlive it.
  Client(const config::McpServer& server, const Host& host, ChangeListener on_change,
         const std::stop_token& stop);

  const std::string& version() const { return version_; }
  /// Sorted by name.
  std::vector<Tool> list_tools(const std::stop_token& stop);
  /// `arguments` is a JSON object.
  Outcome call(const Tool& tool, const std::string& arguments, const std::stop_token& stop);

 private:
  bool is_stateless() const { return version_ == stateless_version; }
  void open_transport();
  void agree(const std::stop_token& stop);
  bool discover(const std::stop_token& stop);
  void initialize(const std::stop_token& stop);
  Json shake_hands(const std::stop_token& stop);
  void adopt(std::string version, const Json& greeting);
  Json ask(const std::string& method, Json params, const std::stop_token& stop,
           std::vector<std::string> headers = {});
  Json result_in(const Json& response) const;
  void watch(const std::stop_token& stop);
  bool listen(const std::stop_token& stop);

  const config::McpServer& server_;
  Host host_;
  ChangeListener on_change_;
  std::unique_ptr<Transport> transport_;
  std::string version_;
  bool has_tools_ = true;
  bool announces_changes_ = false;
  std::mutex handshake_mutex_;
  std::atomic<bool> has_shaken_hands_ = false;
  std::jthread watcher_;
};

}  // namespace galley::mcp
