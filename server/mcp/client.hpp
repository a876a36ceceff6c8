#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "mcp/content.hpp"
#include "mcp/prompt.hpp"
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
  /// What the server says about using it, cut short.
  const std::string& instructions() const { return instructions_; }
  bool serves_resources() const { return serves_resources_; }
  /// Grows whenever a server that has forgotten its session gets a new one.
  size_t handshake_count() const { return handshake_count_; }

  /// These two return their lists in order of name.
  std::vector<Tool> list_tools(const std::stop_token& stop);
  std::vector<Prompt> list_prompts(const std::stop_token& stop);
  /// Many servers declare resources and have none.
  bool lists_any_resource(const std::stop_token& stop);

  /// `arguments` is a JSON object.
  Outcome call(const Tool& tool, const std::string& arguments, const std::stop_token& stop);
  /// An empty `cursor` gives the start of the list, and the templates.
  Outcome list_resources(const std::string& cursor, const std::stop_token& stop);
  Outcome read_resource(const std::string& uri, const std::stop_token& stop);
  Outcome get_prompt(const std::string& name, const PromptArguments& arguments,
                     const std::stop_token& stop);

 private:
  struct ListKind;
  struct Listing;

  bool is_stateless() const { return version_ == stateless_version; }
  void open_transport();
  void negotiate_version(const std::stop_token& stop);
  bool discover(const std::stop_token& stop);
  void initialize(const std::stop_token& stop);
  Json handshake(const std::stop_token& stop);
  void renew_session(size_t known_count, const std::stop_token& stop);
  void set_capabilities(std::string version, const Json& server_info);
  Json request(const std::string& method, Json params, const std::stop_token& stop,
               std::vector<std::string> headers = {});
  Json request_until_complete(const std::string& method, Json params, const std::stop_token& stop,
                              const std::vector<std::string>& headers);
  Listing list(const ListKind& kind, const std::string& cursor, size_t enough,
               const std::stop_token& stop);
  Listing list_all(const ListKind& kind, const std::stop_token& stop);
  Listing list_templates(size_t enough, const std::stop_token& stop);
  Json result_in(const Json& response) const;
  void watch(const std::stop_token& stop);

  const config::McpServer& server_;
  Host host_;
  ChangeListener on_change_;
  std::unique_ptr<Transport> transport_;
  std::string version_;
  std::string instructions_;
  bool serves_tools_ = false;
  bool serves_prompts_ = false;
  bool serves_resources_ = false;
  /// The capabilities, such as `tools`, whose changes the server announces.
  std::vector<std::string> announced_lists_;
  std::mutex handshake_mutex_;
  std::atomic<bool> is_initialized_ = false;
  std::atomic<size_t> handshake_count_ = 0;
  std::jthread watcher_;
};

}  // namespace galley::mcp
