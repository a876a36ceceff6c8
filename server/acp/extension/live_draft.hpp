#pragma once

#include "acp/extension/editor_checks.hpp"
#include "acp/extension/live_resources.hpp"
#include "acp/extension/reading_views.hpp"
#include "base/countdown.hpp"
#include "galley/protocol/acp_connection.hpp"
#include "galley/protocol/extension_peers.hpp"
#include "session/session.hpp"

namespace galley::acp {

/// What a client has been told of a session's draft and status. It outlasts a change of roots.
struct Published {
  /// By change id, a text that differs whenever the client must be sent the change again.
  std::map<std::string, std::string> changes;
  PublishedReading reading;
  std::optional<extension::Status> status;
};

/// Keeps a client's picture of a session up to date, and passes its decisions on. Any thread may
/// call it.
class LiveDraft final : public extension::Session {
 public:
  /// `show_new_history` is called when a redo has brought rewound turns back.
  LiveDraft(Connection& connection, session::Session& session, Published& published,
            std::function<void()> show_new_history)
      : connection_(connection),
        client_(connection.extended_client()),
        session_(session),
        published_(published),
        show_new_history_(std::move(show_new_history)) {}

  /// Sends what has changed since the last time, and the draft's notices.
  void publish();
  /// Does the same, but lists the changes only if the draft or a buffer has changed. So its cost,
  /// which each call pays, does not grow with their number. It may miss another process's marks.
  void publish_during_turn();
  /// Calls `publish` a moment later, on another thread.
  void publish_soon();
  LiveResources& resources() { return resources_; }

  void refresh() override;
  extension::ChangeContent content_of(const std::string& change_id) override;
  extension::Decided decide(const std::vector<extension::Decision>& decisions) override;
  extension::Checks checks(const extension::ChecksRequest& request) override;
  extension::Proposed propose(const extension::Proposal& proposal) override;
  extension::Signs signs(const std::string& change_id,
                         const std::optional<std::string>& text) override;
  extension::Problems problems(const std::string& change_id, bool rechecks) override;
  void look_up(const extension::SymbolQuery& query, const extension::SymbolReply& reply) override;
  void mark_seen(const extension::SeenMark& mark) override;
  void edit_note(const std::string& id, const std::string& text) override;
  void dismiss_finding(size_t number) override;
  extension::Undone undo(bool skips_conflicts) override;
  extension::Undone redo(bool skips_conflicts) override;
  extension::Undone restore(const std::vector<std::string>& paths) override;
  void stop_task(const std::string& id) override;
  std::string forward(std::uint16_t port) override;
  std::vector<std::string> turns() override;
  std::vector<extension::Model> models() override;

 private:
  auto change_draft(const auto& work);
  void publish_changes();
  void publish_status();
  extension::Status current_status();
  void poll();
  void read_buffers();

  Connection& connection_;
  extension::Client& client_;
  session::Session& session_;
  /// Guards the next three members, and keeps the deltas in order.
  std::mutex publishing_;
  Published& published_;
  std::optional<std::uint64_t> published_revision_;
  /// The status is read through this connection, so that it need not wait for a mirror's copy.
  store::Database database_ = store::open();
  std::function<void()> show_new_history_;
  EditorChecks checks_;
  LiveResources resources_{client_, session_};
  /// Background work is polled, since nothing reports what it writes or that it has ended.
  Countdown next_poll_{[this] { poll(); }};
};

}  // namespace galley::acp
