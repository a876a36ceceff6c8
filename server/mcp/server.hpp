#pragma once

#include <condition_variable>
#include <cstdint>
#include <shared_mutex>

#include "mcp/client.hpp"

namespace galley::mcp {

enum class Phase : std::uint8_t { idle, starting, ready, failed };

struct Status {
  Phase phase = Phase::idle;
  /// The version if it is ready, and the cause if it has failed.
  std::string detail;
  std::vector<Tool> tools;
};

/// One life of a server. It connects on a thread of its own, and keeps its list of tools fresh
/// there. Any thread may call its tools, and one at a time may start or stop it.
class Server {
 public:
  explicit Server(config::McpServer definition) : definition_(std::move(definition)) {}

  const config::McpServer& definition() const { return definition_; }
  Phase phase() const;
  Status status() const;

  /// Returns at once.
  void start(const Host& host);
  void request_stop() { life_.request_stop(); }
  /// Returns once its process is gone.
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
  void catch_up(const std::stop_token& stop);
  void publish(Status status);
  std::string out_of_time() const;

  const config::McpServer definition_;
  std::stop_source life_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Status status_;
  /// How many changes have been heard of, and how many of those the list has taken in.
  size_t heard_ = 0;
  size_t listed_ = 0;

  /// Shared by calls, so that the client is not destroyed under one.
  std::shared_mutex client_mutex_;
  std::unique_ptr<Client> client_;
  std::once_flag joined_;
  std::jthread thread_;
};

}  // namespace galley::mcp
