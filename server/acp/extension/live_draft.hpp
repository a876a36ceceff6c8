#pragma once

#include "base/countdown.hpp"
#include "galley/protocol/acp_connection.hpp"
#include "galley/protocol/extension_peers.hpp"
#include "session/session.hpp"

namespace galley::acp {

/// What a client has been told of a session's draft and status. It outlasts a change of roots.
struct Published {
  /// By change id, a text that differs whenever the client must be sent the change again.
  std::map<std::string, std::string> changes;
  std::optional<extension::Status> status;
};

/// Keeps a client's picture of a session up to date, and passes its decisions on. Any thread may
/// call it.
class LiveDraft final : public extension::Session {
 public:
  LiveDraft(Connection& connection, session::Session& session, Published& published)
      : connection_(connection),
        client_(connection.extended_client()),
        session_(session),
        published_(published) {}

  /// Sends what has changed since the last time, and the draft's notices.
  void publish();
  /// The same, a moment later and on another thread.
  void publish_soon();

  void refresh() override;
  extension::ChangeContent content_of(const std::string& change_id) override;
  extension::Decided decide(const std::vector<extension::Decision>& decisions) override;
  void propose(const extension::Proposal& proposal) override;
  extension::Undone undo(bool skips_conflicts) override;
  void stop_task(const std::string& id) override;
  std::vector<std::string> turns() override;
  std::vector<extension::Model> models() override;

 private:
  auto change_draft(const auto& work);
  void publish_changes();
  extension::Status current_status() const;
  void poll();

  Connection& connection_;
  extension::Client& client_;
  session::Session& session_;
  /// Guards `published_`, and keeps the deltas in order.
  std::mutex publishing_;
  Published& published_;
  /// Background work is polled, since nothing reports what it writes or that it has ended.
  Countdown next_poll_{[this] { poll(); }};
};

}  // namespace galley::acp
