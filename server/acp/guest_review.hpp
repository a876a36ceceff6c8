#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>

#include "acp/extension/editor_checks.hpp"
#include "acp/extension/live_draft.hpp"
#include "review/remote.hpp"

namespace galley::acp {

/// An editor's review of a session that `galley guest` has open in a terminal. It never keeps the
/// draft's lock, so the guest can exit and be started again meanwhile. Any thread may call it.
class GuestReview final : public extension::Session {
 public:
  /// Returns null unless such a guest has the session open.
  static std::unique_ptr<GuestReview> open(Connection& connection, const session::Options& options);

  GuestReview(Connection& connection, session::Options options, session::SessionRecord record,
              review::LiveStatus live);

  SessionInfo info() const;
  /// Sends the draft, and from then on each change to it.
  void announce();
  /// Returns the options with which to open the session in this process. Throws while a guest runs.
  const session::Options& options_for_taking_over() const;
  /// Stops sending, and returns what the client has been told.
  Published hand_over();

  void refresh() override;
  extension::ChangeContent content_of(const std::string& change_id) override;
  void mark_seen(const extension::SeenMark& mark) override;
  extension::Decided decide(const std::vector<extension::Decision>& decisions) override;
  extension::Checks checks(const extension::ChecksRequest& request) override;
  extension::Proposed propose(const extension::Proposal& proposal) override;
  extension::Signs signs(const std::string& change_id,
                         const std::optional<std::string>& text) override;
  extension::Problems problems(const std::string& change_id, bool rechecks) override;
  void look_up(const extension::SymbolQuery& query, const extension::SymbolReply& reply) override;
  extension::Undone undo(bool skips_conflicts) override;
  extension::Undone redo(bool skips_conflicts) override;
  extension::Undone restore(const std::vector<std::string>& paths) override;
  std::vector<std::string> turns() override { return {}; }
  std::vector<extension::Model> models() override { return {}; }
  // The client is told of no note, finding or task, so these throw.
  void edit_note(const std::string& id, const std::string& text) override;
  void dismiss_finding(size_t number) override;
  void stop_task(const std::string& id) override;
  std::string forward(std::uint16_t port) override;

 private:
  auto with_review(const auto& work);
  auto change_files(const auto& work);
  void publish(review::Review& review);
  void poll();
  void tell_user(const std::string& text);
  [[noreturn]] void refuse() const;

  Connection& connection_;
  const session::Options options_;
  const session::SessionRecord record_;
  const review::LiveStatus live_;
  /// Guards the five members below, and keeps the deltas in order.
  std::mutex mutex_;
  store::Database database_ = store::open();
  Published published_;
  bool was_open_ = true;
  bool is_handed_over_ = false;
  /// Each waits for a language server on a thread of its own, so that no decision has to.
  std::vector<std::future<void>> lookups_;
  const std::string draft_folder_;
  EditorChecks checks_;
  Countdown next_poll_{[this] { poll(); }};
};

}  // namespace galley::acp
