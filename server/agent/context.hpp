#pragma once

#include <set>

#include "base/synchronized.hpp"
#include "conversation/conversation.hpp"
#include "policy/policy.hpp"
#include "workspace/runtime.hpp"

namespace galley::agent {

/// One thing that the user has allowed for the rest of a session. The store holds these.
struct SessionApproval {
  enum class Kind : std::uint8_t {
    rule,
    /// A command or the model has asked for it. See `sandbox::HostPattern::is_requested`.
    requested_host,
    /// The user has typed it.
    listed_host,
    fetch_host,
    port,
    readable_path,
    writable_path,
    ssh_login,
    /// The subject is the server's name, a space and its `sandbox::SshServer::target`.
    ssh_server,
  };

  Kind kind = Kind::rule;
  std::string value;

  bool operator==(const SessionApproval&) const = default;
};

/// What the user has chosen for one session. Its sub-agents share this very object, so they can
/// never have more rights. Any thread may call it, and a change holds from the next tool call.
class Settings {
 public:
  struct Values {
    policy::Mode mode = policy::Mode::ask;
    /// `ask` or `draft`, whichever the session was last in. Galley goes back to it from another.
    policy::Mode reviewed_mode = policy::Mode::ask;
    policy::Categories categories;
    std::string model;
    bool approves_edits = false;
    /// The `allow` rules that the user's answers have added.
    std::vector<policy::Rule> rules;
    /// The hosts that the user has allowed for `web_fetch`, which stay closed to commands.
    sandbox::Reach fetch_reach;
    std::set<std::string> refused_hosts;
    /// The user has said no to these hosts, so a connection to one asks no more.
    std::set<std::string> declined_hosts;
    /// Each SSH login that the user has allowed names a key, a host's key and an account.
    std::set<std::string> allowed_logins;
    /// The servers that are on. Each has one of `approvals` too.
    std::vector<sandbox::SshServer> ssh_servers;
    /// What to allow again when the session is resumed. It lacks what a project's file now allows.
    std::vector<SessionApproval> approvals;
    /// See `policy::LandingSituation`. A choice to review resets it, and so does a change of mode
    /// other than between `ask` and `draft`.
    std::optional<changes::Time> automatic_since;

    /// While the session is one of several attempts, automatic landing never begins.
    bool holds_all_changes = false;

    /// `bypass` acts as `reviewed_mode` until automatic landing has begun.
    policy::Mode effective_mode() const;
  };

  /// With a `read_only_reason`, the session stays in `review` mode.
  Settings(Values values, std::string read_only_reason, bool is_side_chat);

  Values get() const { return values_.get(); }
  policy::Mode mode() const { return values_.read(&Values::mode); }
  const std::string& read_only_reason() const { return read_only_reason_; }
  bool is_side_chat() const { return is_side_chat_; }
  void require_writable() const;

  void update(const std::function<void(Values&)>& change);
  /// The listener is called after each change to the mode, the categories or the approvals, on the
  /// thread that made it. Set it only while no other thread uses the settings.
  void set_listener(std::function<void()> listener) { listener_ = std::move(listener); }
  /// A second such listener, for the guest that is running. Any thread may set it, and that waits
  /// for a call that is under way.
  void set_guest_listener(std::function<void()> listener);
  /// Returns whether the mode was another before.
  bool set_mode(policy::Mode mode);
  /// Throws, listing the names that there are, for an unknown category or value.
  void set_permission(std::string_view category, std::string_view value);
  /// Makes changes wait again, until all that waits has been reviewed.
  void stop_automatic_landing();
  /// Held while a call's question is open, so that a session asks one at a time.
  StoppableMutex& questions() { return questions_; }

 private:
  const std::string read_only_reason_;
  const bool is_side_chat_;
  Synchronized<Values> values_;
  std::function<void()> listener_;
  Synchronized<std::function<void()>> guest_listener_;
  StoppableMutex questions_;
};

/// Who one agent is, and what it works with. It owns nothing and never changes, and all that it
/// refers to is thread-safe.
struct AgentContext {
  workspace::Workspace& workspace;
  workspace::Runtime& runtime;
  Settings& settings;
  /// The agent's own.
  conversation::Conversation& conversation;
  std::string session_id;
  /// The one that the user sees, which for a sub-agent is its parent's.
  conversation::Conversation& session_conversation = conversation;
  /// Empty for a session's main agent.
  std::string subagent_name;
  /// A sub-agent that was started in a read-only mode stays in it, whatever its session does.
  std::optional<policy::Mode> fixed_mode;
  /// A side chat or a code review only looks at a draft that another conversation works on.
  bool is_visitor = false;

  bool is_subagent() const { return !subagent_name.empty(); }
  /// Whether the session's model names another agent, which then drives its turns.
  bool has_guest() const { return settings.get().model.starts_with(config::guest_choice_prefix); }
  /// The mode that the agent's next call is decided in.
  policy::Mode mode() const { return fixed_mode.value_or(settings.get().effective_mode()); }
  policy::Situation situation(policy::Mode mode) const;
  /// Reads the configuration again, and adopts each permission that has changed in it.
  void reload_config() const;
};

}  // namespace galley::agent
