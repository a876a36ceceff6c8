#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "acp/client_frontend.hpp"
#include "acp/extension/live_draft.hpp"
#include "acp/model_list.hpp"
#include "session/port_offers.hpp"
#include "session/session.hpp"

namespace galley::acp {

/// Owns a session, its front end and the thread that runs its prompts. Only the thread that serves
/// the connection calls it.
class HostedSession {
 public:
  /// With an editor in the options, the client speaks the `_galley` extension.
  HostedSession(Connection& connection, const session::Options& options, Published published = {});
  ~HostedSession() { stop_work(); }
  HostedSession(const HostedSession&) = delete;
  HostedSession& operator=(const HostedSession&) = delete;

  SessionInfo info() const;
  /// During a turn, a message steers it and is answered with it. A command waits for its end.
  void prompt(const Prompt& request, PromptReply reply);
  /// Answers a prompt as cancelled, and returns true, if it still waits for its turn.
  bool withdraw(const std::string& message_id);
  void cancel() { turn_.request_stop(); }
  /// Stops the prompts that have been given so far. Any thread may use the result.
  std::stop_source stop_source() { return turn_.get_stop_source(); }
  bool is_busy();
  void set_option(const std::string& id, const std::string& value);
  ClientFrontend& frontend() { return *frontend_; }
  /// Null for a client that speaks ACP alone.
  LiveDraft* live_draft() { return live_draft_.get(); }
  const session::Session& session() const { return session_; }

  struct Handover {
    session::Options options;
    Published published;
  };

  /// Sends the slash commands and the title, unless the client has them. No turn may be running.
  void announce();
  /// From now on, sends the options again when the servers' list of models has changed.
  void watch_models();

  /// Ends the turn, and returns what a session that replaces this one needs.
  Handover hand_over();

  /// Roots that wait for the turn to end, if any.
  std::vector<std::string> next_roots;

 private:
  struct Pending {
    agent::Prompt prompt;
    PromptReply reply;
    std::string message_id;
    bool can_steer = false;
  };

  void require_room() const;
  std::optional<Pending> take_next();
  std::vector<agent::Prompt> take_steering();
  void report_delivery(const Pending& pending, size_t turn_number);
  agent::Stop run_prompt(const Pending& pending, const std::stop_token& stop);
  void run_turn(const Pending& pending, const std::stop_token& stop);
  void announce_commands();
  void stop_work();
  void show_new_history();

  Connection& connection_;
  session::Session session_;
  Published published_;
  /// The threads of MCP servers use these three too.
  std::atomic<bool> is_announced_ = false;
  std::mutex announced_mutex_;
  std::vector<session::CommandInfo> announced_;
  std::unique_ptr<LiveDraft> live_draft_;
  std::unique_ptr<ClientFrontend> frontend_;
  /// Unset for Galley's own editors, which ask for the models when the user opens their picker.
  std::optional<ModelList> model_list_;
  std::optional<session::PortOffers> port_offers_;
  /// One for each prompt that the running turn has taken. Only the turn's thread uses these two.
  std::vector<PromptReply> replies_;
  std::string title_;

  std::mutex mutex_;
  std::deque<Pending> pending_;
  bool is_busy_ = false;
  /// A prompt has been taken, and not yet answered.
  bool is_answering_ = false;
  std::jthread turn_;
};

}  // namespace galley::acp
