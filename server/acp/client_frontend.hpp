#pragma once

#include "acp/live_output.hpp"
#include "galley/protocol/acp_connection.hpp"
#include "session/session.hpp"

namespace galley::acp {

/// What presenting a session's turns has in common for every ACP client.
class ClientFrontend : public session::Frontend {
 public:
  using Steering = std::function<std::vector<session::Prompt>()>;

  ClientFrontend(Connection& connection, const session::Session& session, Steering steering);

  void on_text(std::string_view text) override;
  void on_thought(std::string_view text) override;
  void on_call(const session::Call& call) override;
  void on_call_running(const session::Call& call) override;
  void on_call_output(const session::Call& call, std::string_view bytes) override;
  void on_call_finished(const session::Call& call, const tools::Result& result) override;
  /// These three are safe on any thread.
  void on_subagent_call(const session::Call& call, const tools::Result& result) override;
  void on_mode(policy::Mode mode) override;
  void on_options() override;
  void on_usage(const session::Fill& fill) override;
  void on_todos(const std::vector<tools::Todo>& todos) override;
  std::vector<session::Prompt> take_steering() override { return steering_(); }

  /// A prompt is about to be answered, whatever became of it.
  virtual void on_prompt_end() = 0;
  /// Sends a call that has finished as one card.
  void show_finished(const session::Call& call, const tools::Result& result);
  void send(const SessionUpdate& update) { connection_.update(session_.id(), update); }

 protected:
  Connection& connection() { return connection_; }
  const session::Session& session() const { return session_; }

  virtual ToolCall card_of(const session::Call& call) const = 0;
  virtual std::vector<ToolContent> content_of(const session::Call& call,
                                              const tools::Result& result) const = 0;
  /// Called on a thread of its own.
  virtual TextBlock output_block(const std::string& output) const = 0;

 private:
  Connection& connection_;
  const session::Session& session_;
  Steering steering_;
  std::optional<LiveOutput> live_output_;
};

}  // namespace galley::acp
