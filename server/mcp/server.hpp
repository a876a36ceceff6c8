#pragma once

#include <condition_variable>
#include <cstdint>
#include <shared_mutex>

#include "mcp/client.hpp"

namespace galley::mcp {

enum class Phase : std::uint8_t { idle, starting, ready, failed };

struct Status {
  Phase phase = Phase::idle;
  /// The protocol version if the server is ready, and the cause if it has failed.
  std::string detail;
  std::vector<Tool> tools;
};

/// One run of an MCP server; a restart makes a new object. It owns the client, and a thread that
/// connects and refreshes the list of tools. Any thread may call it, but `start` must precede
/// `stop`.
class Server {
 public:
  explicit Server(config::McpServer definition) : definition_(std::move(definition)) {}

  const config::McpServer& definition() const { return definition_; }
  Phase phase() const;
  Status status() const;

  /// Does not wait for the connection.
  void start(const Host& host);
  void request_stop() { stop_.request_stop(); }
  /// Returns once the server's process is gone.
  void stop();
  ~Server() { stop(); }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  void wait_while_starting(const std::stop_token& stop);
  /// Throws for a failure that is not the tool's own.
  Outcome call(const Tool& tool, const std::string& arguments, const std::stop_token& stop);

 private:
  void run(const Host& host);
  void connect(const Host& host);
  void refresh();
  bool wait_for_change();
  void note_change();
  void wait_for_refresh(const std::stop_token& stop);
  void set_status(Status status);

  const config::McpServer definition_;
  std::stop_source stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Status status_;
  /// How many changes the server has announced, and how many of those the list of tools reflects.
  size_t announced_ = 0;
  size_t listed_ = 0;

  /// Calls hold this shared, so that the client is not destroyed during one.
  std::shared_mutex client_mutex_;
  std::unique_ptr<Client> client_;
  std::once_flag joined_;
  std::jthread thread_;
};

}  // namespace galley::mcp
