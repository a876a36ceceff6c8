#pragma once

#include "galley/protocol/extension.hpp"
#include "galley/protocol/extension_checks.hpp"
#include "galley/protocol/language.hpp"
#include "galley/protocol/rpc.hpp"

/// The two ends of the `_galley` extension.
namespace galley::extension {

/// The requests that a client can make of one session, even during a turn. An exception from a
/// method becomes the error response.
class Session {
 public:
  virtual ~Session() = default;

  virtual void refresh() = 0;
  virtual ChangeContent content_of(const std::string& change_id) = 0;
  virtual Decided decide(const std::vector<Decision>& decisions) = 0;
  virtual void mark_seen(const SeenMark& mark) = 0;
  virtual Checks checks(const ChecksRequest& request) = 0;
  virtual Proposed propose(const Proposal& proposal) = 0;
  /// Without a `text`, the hunks are placed in the saved file.
  virtual Signs signs(const std::string& change_id, const std::optional<std::string>& text) = 0;
  /// Neither waits for a language server.
  virtual Problems problems(const std::string& change_id, bool rechecks) = 0;
  virtual void look_up(const SymbolQuery& query, const SymbolReply& reply) = 0;
  virtual void edit_note(const std::string& id, const std::string& text) = 0;
  virtual void dismiss_finding(size_t number) = 0;
  virtual Undone undo(bool skips_conflicts) = 0;
  virtual Undone redo(bool skips_conflicts) = 0;
  virtual Undone restore(const std::vector<std::string>& paths) = 0;
  virtual void stop_task(const std::string& id) = 0;
  /// Returns the port's address on this machine.
  virtual std::string forward(std::uint16_t port) = 0;
  /// Returns the prompt of each turn, oldest first.
  virtual std::vector<std::string> turns() = 0;
  virtual std::vector<Model> models() = 0;
};

/// The extension's entry point, which the ACP connection calls as it handles requests.
class Server {
 public:
  virtual ~Server() = default;

  virtual Session& extended_session(const std::string& session_id) = 0;
  virtual void set_roots(const std::string& session_id, const std::vector<std::string>& roots) = 0;
};

/// Sends the extension's notifications and requests to the editor. Any thread may call it.
class Client {
 public:
  explicit Client(rpc::Connection& connection) : rpc_(connection) {}

  void send(const std::string& session_id, const DraftDelta& delta);
  void send(const std::string& session_id, const Status& status);
  void send(const std::string& session_id, const Resources& resources);
  void send_listening(const std::string& session_id, const ListeningPort& port,
                      const std::string& command);
  void send_landed(const std::vector<std::string>& paths);
  void send_reset(const std::string& session_id);

  /// Asks the user. Any answer but one of the offered choices counts as a refusal.
  Answer ask(const std::string& session_id, const Question& question, const std::stop_token& stop);
  /// These four throw if the client fails, or takes too long.
  std::vector<Buffer> unsaved();
  bool edit_buffer(const std::string& path, std::int64_t buffer_version,
                   const std::vector<LineEdit>& edits);
  std::vector<Diagnostic> diagnostics();
  /// Call this only if the client has announced `_galley/encoding`.
  std::string encoding(const std::string& path);

 private:
  rpc::Connection& rpc_;
};

}  // namespace galley::extension
