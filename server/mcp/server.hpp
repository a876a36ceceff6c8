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
  std::string instructions;
  std::vector<Prompt> prompts;
  /// Says why the prompts could not be listed, which leaves the rest of the server usable.
  std::string prompts_fault;
  bool has_resources = false;
};

/// One run of an MCP server; a restart makes a new object. It owns the client, and a thread that
/// connects and refreshes its lists. Any thread may call it, but `start` must precede
/// `stop`.
class Server {
 public:
  /// `on_new_prompts` is called on the server's own thread.
  Server(config::McpServer definition, std::function<void()> on_new_prompts)
      : definition_(std::move(definition)), on_new_prompts_(std::move(on_new_prompts)) {}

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

  // These work like those of `Client`. They throw for any failure but a tool's own.

  Outcome call(const Tool& tool, const std::string& arguments, const std::stop_token& stop);
  Outcome list_resources(const std::string& cursor, const std::stop_token& stop);
  Outcome read_resource(const std::string& uri, const std::stop_token& stop);
  Outcome get_prompt(const std::string& name, const PromptArguments& arguments,
                     const std::stop_token& stop);

 private:
  using Request = std::function<Outcome(Client&, const std::stop_token&)>;

  Outcome perform(const Request& request, const std::stop_token& stop);
  Status read_lists(Client& client, const std::stop_token& stop);
  void look_for_resources(Client& client, const std::stop_token& stop);
  void run(const Host& host);
  void connect(const Host& host);
  void refresh();
  bool wait_for_change();
  void note_change();
  void wait_for_refresh(const std::stop_token& stop);
  void set_status(Status status);

  const config::McpServer definition_;
  const std::function<void()> on_new_prompts_;
  std::stop_source stop_;
  /// The flag stays set, so that the tools on offer, and with them the provider's cache, stay the
  /// same.
  std::atomic<bool> has_resources_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Status status_;
  /// How many changes the server has announced, and how many of those the lists reflect.
  size_t announced_ = 0;
  size_t listed_ = 0;

  /// Calls hold this shared, so that the client is not destroyed during one.
  std::shared_mutex client_mutex_;
  std::unique_ptr<Client> client_;
  std::once_flag joined_;
  std::jthread thread_;
};

}  // namespace galley::mcp
