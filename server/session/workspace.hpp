#pragma once

#include <condition_variable>

#include "base/countdown.hpp"
#include "config/config.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "mcp/servers.hpp"
#include "session/options.hpp"
#include "session/setup.hpp"
#include "tools/tool.hpp"

namespace galley::session {

/// Roots and their configuration, with a draft of them and a sandbox on that. A session and its
/// forks share one.
class Workspace {
 public:
  /// A session's use of the workspace for one prompt. It holds the draft's mutex.
  class Visit {
   public:
    /// Throws if another session that can write is in a turn.
    Visit(Workspace& workspace, const std::string& session_id, bool can_write);
    ~Visit();
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    bool follows_another_writer = false;
    bool lost_jobs_while_idle = false;

   private:
    Workspace& workspace_;
    std::lock_guard<std::recursive_mutex> lock_;
    bool can_write_;
  };

  /// The right to make a call that may change files. Agents that share the draft take turns, so
  /// that what lands after a call is that call's, and whole.
  class Floor {
   public:
    /// Waits for it, letting go of the draft's mutex meanwhile. Throws on `stop`.
    Floor(Workspace& workspace, const std::stop_token& stop);
    ~Floor();
    Floor(const Floor&) = delete;
    Floor& operator=(const Floor&) = delete;

   private:
    Workspace& workspace_;
  };

  /// The one that this process has open on a stored draft, or else a new one, on a new draft if
  /// the id is empty. Throws, naming the fix, if a root is refused, the draft cannot be had, or a
  /// sandbox is required and missing.
  static std::shared_ptr<Workspace> open(const Options& options, const std::string& draft_id);
  /// Null if this process does not have the draft open.
  static std::shared_ptr<Workspace> find(const std::string& draft_id);
  Workspace(const Options& options, const std::string& draft_id);

  const std::string& draft_id() const { return stored_.id; }
  const config::Config& config() const { return config_; }
  const sandbox::UserFolders& user() const { return user_; }
  const Setup& setup() const { return setup_; }
  policy::Protection protection() const { return setup_.protection(); }
  bool is_floor_taken() const { return is_floor_taken_; }
  bool is_temporary() const { return temporary_.has_value(); }
  store::Database& database() { return database_; }
  changes::Draft& draft() { return draft_; }
  const changes::Draft& draft() const { return draft_; }
  const sandbox::Jail& jail() const { return jail_; }
  sandbox::Sandbox& sandbox() { return sandbox_; }
  process::Launcher& launcher() { return launcher_; }
  process::Jobs& jobs() { return jobs_; }
  mcp::Servers& servers() { return servers_; }
  /// The values that must never be stored.
  std::vector<std::string> secrets() const;

  /// Reads the settings again. The sandbox's mode and what it hides stay as they are.
  void reload_config();
  /// Gives all commands more reach, until the session ends.
  void grant(const sandbox::Reach& reach);
  const sandbox::Reach& granted() const { return granted_; }

  /// Of the writer's command that is half way, if there is one.
  sandbox::Access running_access = sandbox::Access::read_only;

 private:
  /// A draft that no stored session has leaves nothing behind.
  struct Stored {
    Stored(store::Database& store, const std::string& draft_id);
    ~Stored();
    Stored(const Stored&) = delete;
    Stored& operator=(const Stored&) = delete;

    store::Database& database;
    std::string id;
  };

  std::vector<std::string> choose_roots(const Options& options);
  changes::DraftSettings draft_settings() const;
  /// Also chooses the set-up.
  sandbox::Policy choose_policy();
  void apply_rules();
  void withhold_credentials();
  void rest();

  sandbox::UserFolders user_;
  std::vector<std::string> overrides_;
  std::optional<sandbox::TemporaryFolder> temporary_;
  std::vector<std::string> roots_;
  store::Database database_;
  config::Config config_;
  sandbox::Reach granted_;
  Stored stored_;
  changes::Draft draft_;
  sandbox::Jail jail_;
  Setup setup_;
  sandbox::Sandbox sandbox_;
  process::SandboxLauncher launcher_{sandbox_};
  process::Jobs jobs_;
  mcp::Servers servers_;

  size_t visits_ = 0;
  std::string writer_;
  size_t writer_visits_ = 0;
  bool is_floor_taken_ = false;
  std::condition_variable_any floor_freed_;
  bool has_lost_jobs_ = false;
  Countdown idle_{[this] { rest(); }};
};

/// The values that must never be stored.
std::vector<std::string> secrets_of(const config::Config& config);
std::string review_only_message(const config::Config& config);

}  // namespace galley::session
