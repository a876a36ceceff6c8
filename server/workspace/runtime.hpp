#pragma once

#include <thread>

#include "base/countdown.hpp"
#include "base/stoppable_mutex.hpp"
#include "base/synchronized.hpp"
#include "config/config.hpp"
#include "lsp/servers.hpp"
#include "mcp/oauth/attempt.hpp"
#include "mcp/servers.hpp"
#include "process/jobs.hpp"
#include "workspace/environment/environment_launcher.hpp"
#include "workspace/language_project.hpp"
#include "workspace/limit_notices.hpp"
#include "workspace/live_sync.hpp"
#include "workspace/masking_launcher.hpp"
#include "workspace/port_watcher.hpp"
#include "workspace/setup.hpp"
#include "workspace/workspace.hpp"

namespace galley::workspace {

/// Held by an agent for the length of a call that can change the draft. Most commands share it.
/// `policy::needs_draft_alone` says which hold it exclusively.
using WriteLease = StoppableMutex::Lock;

struct RuntimeOptions {
  config::Config config;
  /// The command line's `section.key=value` settings, which a reload applies again.
  std::vector<std::string> overrides;
  /// A temporary workspace has none, so its commands can read only the workspace and the system.
  std::shared_ptr<sandbox::PrivateHome> home;
  /// If set, it starts commands in place of the sandbox. It must outlive the runtime.
  process::Launcher* launcher = nullptr;
};

/// All that runs in a workspace. It owns the sandbox, the background commands, the MCP and
/// language servers and the configuration that governs them. Any thread may call it, but not with
/// the workspace locked.
class Runtime {
 public:
  /// Throws, naming the fix, if a sandbox is required and none works.
  Runtime(Workspace& workspace, RuntimeOptions options);

  const sandbox::UserFolders& user() const { return user_; }
  const Setup& setup() const { return setup_; }
  const std::vector<std::string>& overrides() const { return options_.overrides; }
  bool is_temporary() const { return options_.home == nullptr; }
  sandbox::Sandbox& sandbox() { return sandbox_; }
  /// Starts commands in the sandbox.
  process::Launcher& launcher() { return launcher_; }
  /// Like `launcher`, with the variables and secrets of the session's environment.
  EnvironmentLauncher& environment() { return environment_; }
  /// Like `environment`, and masks secrets, for commands whose output goes to the model.
  process::Launcher& masking_launcher() { return masking_launcher_; }
  process::Jobs& jobs() { return jobs_; }
  PortWatcher& ports() { return ports_; }
  mcp::Servers& servers() { return servers_; }
  lsp::Servers& languages() { return languages_; }
  mcp::oauth::Attempts& login_attempts() { return login_attempts_; }
  StoppableMutex& write_leases() { return write_leases_; }

  /// The title of the guest that `galley guest` runs here. It is empty in any other process.
  std::string terminal_guest() const { return terminal_guest_.get(); }
  void set_terminal_guest(const std::string& title) {
    terminal_guest_.update([&](std::string& own) { own = title; });
  }

  /// An immutable snapshot.
  std::shared_ptr<const config::Config> config() const { return rules_.read(&Rules::config); }
  /// Reads the settings again. The sandbox's mode and what it hides stay as they are.
  void reload_config();
  void add_editor_servers(const std::vector<config::McpServer>& servers);
  /// The keys and tokens that must never be stored.
  secrets::Secrets secrets() const;
  /// The same, but for those in git's settings, which the workspace gets from a thread.
  secrets::Secrets secrets_besides_git() const;
  /// What was found in the user's tool settings, git's included.
  sandbox::ToolSettings tool_settings() const;

  /// Lets all commands use these hosts, ports and paths too, until the workspace is closed.
  void grant(const sandbox::Reach& reach);
  void revoke_grants() {
    update_rules([](Rules& rules) { rules.granted = {}; });
  }
  sandbox::Reach granted() const { return rules_.read(&Rules::granted); }

 private:
  friend class ActivePrompt;

  struct Rules {
    std::shared_ptr<const config::Config> config;
    sandbox::Reach granted;
    sandbox::ToolSettings tools;
  };

  struct Activity {
    size_t prompts = 0;
    /// The session that last ran a prompt which could write, and how many of those are running.
    std::string writer;
    size_t writer_prompts = 0;
    bool has_stopped_idle_jobs = false;
    /// The container or VM was stopped when last seen, and no prompt has begun since.
    bool is_machine_stopped = false;
  };

  sandbox::Policy choose_policy(Workspace& workspace);
  void update_rules(const std::function<void(Rules&)>& change);
  void withhold_credentials();
  void load_tool_settings();
  void start_finding_git_secrets(secrets::KnownSecrets& known);
  void stop_if_idle();
  void stop_machine(Activity& activity);
  void watch_stopped_machine(Activity& activity);

  const RuntimeOptions options_;
  const sandbox::UserFolders user_ = sandbox::UserFolders::from_environment();
  const std::vector<std::string> roots_;
  Synchronized<Rules> rules_;
  Setup setup_;
  sandbox::Sandbox sandbox_;
  process::SandboxLauncher sandbox_launcher_{sandbox_};
  LimitNotices limit_notices_;
  LiveSync launcher_;
  EnvironmentLauncher environment_;
  MaskingLauncher masking_launcher_;
  process::Jobs jobs_;
  PortWatcher ports_{jobs_, sandbox_};
  mcp::Servers servers_;
  LanguageProject language_project_;
  lsp::Servers languages_{language_project_, options_.config.lsp};
  mcp::oauth::Attempts login_attempts_;
  StoppableMutex write_leases_;
  Synchronized<std::string> terminal_guest_;
  Synchronized<Activity> activity_;
  std::jthread git_secrets_finder_;
  Countdown idle_timer_{[this] { stop_if_idle(); }};
};

/// Marks a runtime as in use for one prompt or one sub-agent, so that it is not stopped as idle and
/// no other session that shares it starts writing.
class ActivePrompt {
 public:
  /// Throws if this session can write, and another one that can is at work.
  ActivePrompt(Runtime& runtime, const std::string& session_id, bool can_write);
  ~ActivePrompt();
  ActivePrompt(const ActivePrompt&) = delete;
  ActivePrompt& operator=(const ActivePrompt&) = delete;

  /// Whether a fork may have changed the draft since this session's last prompt.
  bool follows_another_writer = false;
  /// Whether the idle timer has stopped background commands since then.
  bool lost_jobs_while_idle = false;

 private:
  Runtime& runtime_;
  bool can_write_;
};

}  // namespace galley::workspace
