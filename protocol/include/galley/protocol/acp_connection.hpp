#pragma once

#include <atomic>
#include <functional>

#include "galley/protocol/acp.hpp"
#include "galley/protocol/extension_peers.hpp"

namespace galley::acp {

/// Answers a `session/prompt`, from any thread.
class PromptReply {
 public:
  explicit PromptReply(std::shared_ptr<rpc::Reply> reply) : reply_(std::move(reply)) {}

  void finish(StopReason reason) const;
  void fail(const std::string& message, const std::optional<ModelFault>& fault = {}) const;

 private:
  std::shared_ptr<rpc::Reply> reply_;
};

/// Answers a `_galley/checkModel`, from any thread.
using ModelCheckReply = std::function<void(bool is_ready, const std::string& text)>;

/// What an ACP agent implements. The thread that serves the connection calls it. What a method
/// throws becomes the error response.
class Agent : public extension::Server {
 public:
  virtual AgentInfo initialize(const ClientInfo& client) = 0;
  virtual void authenticate(const std::string& method_id) = 0;
  virtual SessionInfo open_session(const OpenSession& request) = 0;
  /// Lists the sessions of every folder if `cwd` is empty.
  virtual std::vector<StoredSession> list_sessions(const std::string& cwd) = 0;
  virtual void delete_session(const std::string& session_id) = 0;
  /// The client knows the session now, so it will not drop updates for it.
  virtual void session_announced(const std::string& session_id) = 0;
  virtual void prompt(const Prompt& request, PromptReply reply) = 0;
  /// The thread that reads the wire calls this too, so it must neither block nor throw.
  virtual void cancel(const std::string& session_id) = 0;
  /// The input has ended. The same holds as for `cancel`.
  virtual void cancel_prompts() = 0;
  /// Returns whether the prompt was still waiting for its turn.
  virtual bool withdraw(const std::string& session_id, const std::string& message_id) = 0;
  virtual void check_model(const ModelCheck& request, ModelCheckReply reply) = 0;
  /// Returns all the options.
  virtual std::vector<ConfigOption> set_option(const std::string& session_id,
                                               const std::string& option_id,
                                               const std::string& value) = 0;
  virtual void close_session(const std::string& session_id) = 0;
};

/// The agent's end of an ACP connection: typed on one side, JSON-RPC on the other.
class Connection {
 public:
  Connection(int input, int output) : rpc_(input, output) {}

  /// Returns when the input ends. Each message passes through `repair` before it is parsed.
  void serve(Agent& agent, std::function<std::string(std::string_view)> repair);

  /// Call this only if the client speaks the extension.
  extension::Client& extended_client() { return extended_client_; }

  void update(const std::string& session_id, const SessionUpdate& update);
  /// `turn` is zero unless the prompt has begun one.
  void send_delivered(const std::string& session_id, const std::string& message_id, size_t turn,
                      bool holds_secret);
  void send_waiting(const std::string& session_id, std::string_view text);
  /// Unset if the request was cancelled, failed, or was answered with an option not offered.
  std::optional<OptionKind> request_permission(const std::string& session_id, const ToolCall& call,
                                               const std::vector<PermissionOption>& options,
                                               const std::stop_token& stop);
  bool shows_forms() const { return shows_forms_; }
  /// Call this only if the client shows forms. Returns the user's answer, or "" if they gave none.
  std::string elicit(const std::string& session_id, const FormQuestion& question,
                     const std::stop_token& stop);

 private:
  std::atomic<bool> shows_forms_ = false;
  rpc::Connection rpc_;
  extension::Client extended_client_{rpc_};
};

}  // namespace galley::acp
