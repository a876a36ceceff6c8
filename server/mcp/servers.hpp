#pragma once

#include <map>
#include <set>

#include "base/synchronized.hpp"
#include "mcp/server.hpp"
#include "secrets/secret.hpp"

namespace galley::mcp {

/// Owns the MCP servers of one workspace. Any thread may call it. A method that stops a server
/// returns once the process is gone, and holds no lock while it waits.
class Servers {
 public:
  using Definitions = std::map<std::string, config::McpServer>;

  Servers(Host host, Definitions configured);
  ~Servers();
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;

  /// Replaces the configured servers. It stops those whose definitions changed, and starts none.
  void configure(Definitions configured);
  /// Adds the servers that an editor offers. A configured server of the same name wins.
  void add_editor_servers(const std::vector<config::McpServer>& servers);
  std::vector<config::McpServer> editor_servers() const;

  /// Every server, in order of name.
  std::vector<std::shared_ptr<Server>> all() const;
  secrets::Secrets credentials() const;

  /// Starts the idle servers that are wanted, without waiting for them to connect. `is_wanted` must
  /// not call this object.
  void start(const std::function<bool(const config::McpServer&)>& is_wanted);
  /// Stops a server and makes it idle again. Throws, listing the names, if there is no such server.
  std::shared_ptr<Server> reset(const std::string& name);
  /// Stops the servers that run in the sandbox, and makes them idle again.
  void reset_sandboxed();
  /// Sets what sandboxed servers may write. One that runs with other access becomes idle.
  void set_access(sandbox::Access access);
  /// Whether a server that may write the draft is running.
  bool any_writes() const;

  /// Grows whenever the prompts of some server change.
  size_t prompts_revision() const { return prompts_revision_; }
  /// Sets what one session does after such a change, on the server's thread. It must start and stop
  /// no server. An empty listener removes the last one, which is then no longer running.
  void set_prompts_listener(const std::string& session_id, std::function<void()> listener);

  /// Queues a notice for the user, unless it has been queued before.
  void report_once(const std::string& notice);
  /// Returns the notices that the user has not seen yet, with one for each server that has failed.
  std::vector<std::string> take_notices();

 private:
  struct Entry {
    std::shared_ptr<Server> server;
    sandbox::Access access = sandbox::Access::read_only;
    bool is_failure_reported = false;
    /// The OAuth login that the server was started with.
    std::string login_id;
  };

  using Listeners = std::map<std::string, std::function<void()>>;

  void announce_prompts();

  // These are called with the mutex held.
  void apply_definitions(std::unique_lock<std::mutex>& lock);
  void replace(Entry& entry, config::McpServer definition);
  void stop_replaced(std::unique_lock<std::mutex>& lock);
  sandbox::Access access_for(const config::McpServer& definition) const;

  /// These two outlive the servers, whose threads use them.
  std::atomic<size_t> prompts_revision_ = 0;
  Synchronized<Listeners> prompts_listeners_;

  mutable std::mutex mutex_;
  Host host_;
  Definitions configured_;
  Definitions from_editor_;
  std::map<std::string, Entry> entries_;
  /// Servers that have left `entries_`, and whose processes may still be running.
  std::vector<Entry> replaced_;
  std::set<std::string> reported_;
  std::vector<std::string> notices_;
};

}  // namespace galley::mcp
