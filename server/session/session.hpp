#pragma once

#include "agent/language_servers.hpp"
#include "agent/surroundings/instructions.hpp"
#include "codereview/subject.hpp"
#include "guest/driver.hpp"
#include "guest/terminal/terminal_run.hpp"
#include "publish/request.hpp"
#include "session/background_work.hpp"
#include "session/commands/command_info.hpp"
#include "session/commands/command_kinds.hpp"
#include "session/open_workspace.hpp"
#include "session/stored/saved_session.hpp"

namespace galley::session {

/// Whether a prompt is for the model, and so can steer a running turn. Throws if it is unusable.
bool is_message(const agent::Prompt& prompt);

/// Starts libcurl and libgit2 beside the first steps of the first prompt. An idle session has
/// neither, since libcurl and its libraries hold 6 MiB.
[[nodiscard]] std::jthread warm_up();

/// A conversation and its draft: all that a front end needs. It owns the settings, the conversation
/// and the agent, and shares its workspace with its forks.
class Session {
 public:
  explicit Session(const Options& options);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Any thread may call these at any time. None waits for the model, the user or a command.

  const std::string& id() const { return context_.session_id; }
  const std::string& draft_id() const { return context_.workspace.draft_id(); }
  const sandbox::Jail& jail() const { return context_.workspace.jail(); }
  const workspace::Setup& setup() const { return context_.runtime.setup(); }
  bool is_sandboxed() const { return setup().protection() == policy::Protection::sandbox; }
  bool is_read_only() const { return !settings_.read_only_reason().empty(); }
  std::shared_ptr<const config::Config> config() const { return context_.runtime.config(); }
  agent::Settings& settings() const { return context_.settings; }
  /// The name of the session's environment, or `none`.
  std::string environment() const;
  /// The same for a session that follows this one. It is empty unless the user has picked one that
  /// is still configured.
  std::string picked_environment() const;
  /// The choice holds from the next prompt. Throws for an unknown name.
  void pick_environment(const std::string& name) const;
  const conversation::Conversation& conversation() const { return conversation_; }
  /// The slash commands: the built-in ones, the user's as their files are now, and MCP prompts.
  std::vector<CommandInfo> commands() const;
  /// Grows whenever an MCP server or a guest changes the commands, which it may do at any time.
  size_t commands_revision() const {
    return context_.runtime.servers().prompts_revision() + guest_.revision();
  }
  /// Sets who is told of that, on the server's thread. Empty for nobody.
  void set_commands_listener(std::function<void()> listener) {
    context_.runtime.servers().set_prompts_listener(id(), std::move(listener));
  }

  /// The driver's header says which threads may call it.
  guest::Driver& guest() { return guest_; }
  const guest::Driver& guest() const { return guest_; }

  /// Judges by the rules as they are now.
  agent::ReadFilter read_filter() const { return agent::unless_denied(context_); }

  sandbox::Usage resource_usage() const { return context_.runtime.sandbox().usage(); }
  sandbox::Machine* machine() const { return context_.runtime.sandbox().machine(); }
  review::LocalReview review() const;
  lsp::Servers& language_servers() const { return agent::language_servers(context_); }
  bool can_undo() const { return context_.workspace.can_undo(); }
  /// Catches up with the user's files and with background commands.
  void refresh() const { context_.workspace.refresh(); }
  /// Sets who is told when another process has decided on the draft. Empty for nobody.
  void set_review_listener(review::ReviewServer::Listener listener);
  std::vector<BackgroundWork> background_work() { return list_work(agent_); }
  workspace::PortWatcher& ports() const { return context_.runtime.ports(); }
  void stop_work(const std::string& work_id) { session::stop_work(agent_, work_id); }

  /// Answers a command that `works_during_turn`, whether or not a prompt is being answered.
  void run_beside_turn(const agent::Prompt& prompt, const agent::Turn& turn);

  // One thread at a time calls the rest. If one throws, the draft is kept and the session can go
  // on.

  /// Answers a message, a slash command or a `!` command.
  agent::Stop prompt(const agent::Prompt& prompt, const agent::Turn& turn);
  agent::Stop review_code(const codereview::Subject& subject, const agent::Turn& turn);
  /// Goes back to before a turn, counted from 1. Returns whether the user agreed.
  bool rewind(size_t turn_number, const agent::Turn& turn);
  /// Runs the user's git and gh unconfined, so call it only when they have asked for it.
  void publish(const publish::Request& request, const agent::Turn& turn);
  /// Runs the user's own command in the sandbox, on this process's standard streams, and returns
  /// its exit status. In `bypass` its changes land, and otherwise they wait.
  int run_command(const std::vector<std::string>& words, const agent::Turn& turn);
  /// The same for a guest with its own terminal interface, whose changes are then reviewed.
  int run_guest(const guest::TerminalRequest& request, const agent::Turn& turn);

  std::string title() const { return saved_.title(); }
  /// Stores the session under a title, even before its first prompt.
  void store_as(std::string_view title);
  /// Gives MCP servers a head start. Otherwise they start with the first turn.
  void start_servers();
  /// Call it before destroying a front end that background sub-agents may be using.
  /// Returns what to tell the user.
  std::string turn_ssh_server(const std::string& name, bool on) const;
  void stop_subagents() { agent_.subagents().stop_all(); }
  /// For a session that takes this one's place, with all that the user has chosen in it.
  Options options_for_successor();
  /// Whether a message must stay out of an editor's history of prompts.
  bool seems_to_hold_secret(const std::string& message) const;

 private:
  Session(const Options& options, const SessionRecord& record);
  template <typename Work>
  auto as_prompt(const agent::Turn& turn, const Work& work);
  void save_after_prompt(frontend::Frontend& frontend);
  void show_startup_notices(frontend::Frontend& frontend);
  agent::Stop run_as_user(const std::string& script, const agent::Turn& turn);

  const agent::AgentOptions agent_options_;
  const std::shared_ptr<OpenWorkspace> shared_;
  agent::Settings settings_;
  conversation::Conversation conversation_;
  const agent::AgentContext context_;
  SavedSession saved_;
  agent::Agent agent_;
  guest::Driver guest_{context_};
  bool has_shown_startup_notices_ = false;
};

}  // namespace galley::session
