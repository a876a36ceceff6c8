#pragma once

#include <mutex>

#include "acp/live_output.hpp"
#include "galley/protocol/acp_connection.hpp"
#include "model/offers.hpp"
#include "session/session.hpp"

namespace galley::acp {

/// Sends a session's events to an ACP client. What differs between plain clients and those with the
/// `_galley` extension is left to the two subclasses.
class ClientFrontend : public frontend::Frontend {
 public:
  ClientFrontend(Connection& connection, const session::Session& session)
      : connection_(connection), session_(session) {}

  /// Called before a prompt is answered, whatever became of it.
  virtual void on_prompt_end() { end_reply(); }
  /// Shows the stored conversation, as `session/load` must.
  void replay();
  /// Any thread may call these two.
  std::vector<ConfigOption> options() const;
  void set_listed_models(std::vector<model::Offer> offers);
  void send(const SessionUpdate& update) { connection_.update(session_.id(), update); }

 protected:
  void handle(const frontend::Event& event) override;
  Connection& connection() { return connection_; }
  const session::Session& session() const { return session_; }

  virtual void show(const frontend::Notice& notice) = 0;
  virtual void show(const frontend::ContextUsage& usage);
  virtual void show(const frontend::Rewound& rewound) { show_todos(rewound.todos); }
  virtual void show(const frontend::ReplyDiscarded& /*event*/) {
    on_notice(frontend::ReplyDiscarded::notice);
  }
  virtual void mark_unfinished_turn(const std::string& text) { on_notice(text); }
  virtual ToolCall card_of(const frontend::Call& call) const = 0;
  virtual std::vector<ToolContent> content_of(const frontend::Call& call,
                                              const tools::Result& result) const = 0;
  /// `LiveOutput` calls this on its own thread.
  virtual TextBlock output_block(const std::string& output) const = 0;

 private:
  void show(const frontend::ModelText& event);
  void show(const frontend::CallProposed& event) { send(card_of(event.call)); }
  void show(const frontend::CallStarted& event);
  void show(const frontend::CallOutput& event);
  void show(const frontend::CallFinished& event);
  void show(const frontend::SettingsChanged& event);
  void show(const frontend::PortListening& event);
  void end_reply();
  void show_whole_call(const frontend::Call& call, const tools::Result& result);
  void show_todos(const std::vector<tools::Todo>& todos);

  /// The notices that wait for the model's reply to end, so that they do not split a sentence.
  struct Reply {
    bool is_streaming = false;
    std::vector<std::string> held_notices;
  };

  Synchronized<Reply> reply_;
  Synchronized<std::vector<model::Offer>> listed_models_;
  /// Held from reading the options to sending them, so that the newest are sent last.
  std::mutex options_mutex_;
  Connection& connection_;
  const session::Session& session_;
  std::optional<LiveOutput> live_output_;
  /// The id of the call whose output that is.
  std::string live_call_;
};

}  // namespace galley::acp
