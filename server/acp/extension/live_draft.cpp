#include "acp/extension/live_draft.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>

#include "acp/extension/placements.hpp"
#include "acp/extension/review_requests.hpp"
#include "base/text.hpp"
#include "conversation/file_names.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "model/offers.hpp"
#include "review/change_text.hpp"
#include "session/choices.hpp"

namespace galley::acp {
namespace {

using conversation::History;

constexpr auto poll_interval = std::chrono::seconds(1);
constexpr auto moment = std::chrono::milliseconds(50);

}  // namespace

void LiveDraft::publish() {
  const std::lock_guard lock(publishing_);
  publish_changes();
  publish_status();
}

void LiveDraft::publish_during_turn() {
  const std::lock_guard lock(publishing_);
  if (published_revision_ != session_.review().revision()) publish_changes();
  publish_status();
}

void LiveDraft::publish_status() {
  // A task leaves its notice before it ends, and no poll follows the one that finds it gone.
  const extension::Status status = current_status();
  for (const std::string& notice : session_.review().take_notices()) {
    connection_.update(session_.id(), MessageChunk{make_visible(trim(notice)), Speaker::notice});
  }
  if (!status.tasks.empty()) next_poll_.start(poll_interval);
  if (std::exchange(published_.status, status) != status) client_.send(session_.id(), status);
  resources_.introduce();
}

void LiveDraft::publish_soon() {
  next_poll_.start(moment);
}

void LiveDraft::publish_changes() {
  review::LocalReview review = session_.review();
  const std::uint64_t listed_revision = review.revision();
  const extension::DraftDelta delta = take_delta(review, published_.changes, published_.reading);
  if (!delta.is_empty()) client_.send(session_.id(), delta);
  published_revision_ = listed_revision;
}

extension::Status LiveDraft::current_status() {
  const std::vector<std::string>& roots = session_.jail().roots();
  extension::Status status{
      .roots = roots,
      .draft_backend = session_.setup().draft,
      .is_sandboxed = session_.is_sandboxed(),
      .can_undo = !session_.is_read_only() && session_.can_undo(),
      .can_redo = session_.review().can_redo(database_),
      .can_restore = session_.review().can_restore(database_),
      .unsent_notes = session_.conversation().read(&History::unsent_review_notes)};
  for (const auto& [id, title, tokens] : session_.background_work()) {
    status.tasks.push_back({id, title, tokens});
    // A command's id is its number, and a sub-agent's is no number.
    const auto job_id = static_cast<std::int64_t>(parse_count(id).value_or(0));
    for (const auto& [port, url] : session_.ports().ports_of(job_id)) {
      status.tasks.back().ports.push_back({port, url});
    }
  }
  review::LocalReview review = session_.review();
  status.notes = place_notes(session_.conversation().read(&History::editable_notes), review);
  for (const tools::Finding& finding : review.findings()) {
    const std::string path =
        finding.path.starts_with('/') ? finding.path : sandbox::join(roots.front(), finding.path);
    status.findings.push_back({finding.number, path, finding.line, finding.end_line,
                               std::string(name_of(finding.severity)), finding.explanation,
                               finding.fix});
  }
  return status;
}

void LiveDraft::poll() {
  try {
    session_.refresh();
    publish();
  } catch (const std::exception& failure) {
    spdlog::warn("cannot look at the draft: {}", failure.what());
  }
}

/// An editor that does not answer must not keep the user from looking or rejecting. A landing asks
/// again, and fails without an answer.
void LiveDraft::read_buffers() {
  try {
    if (!session_.is_read_only()) session_.review().read_buffers();
  } catch (const std::exception& failure) {
    spdlog::warn("cannot read the editor's buffers: {}", failure.what());
  }
}

void LiveDraft::refresh() {
  read_buffers();
  session_.refresh();
  publish();
}

/// The client gets the draft as it is afterwards, before the answer and even after a failure.
auto LiveDraft::change_draft(const auto& work) {
  review::LocalReview review = session_.review();
  read_buffers();
  if (!session_.is_read_only()) review.sync();
  try {
    auto result = work(review);
    publish();
    return result;
  } catch (const std::exception&) {
    publish();
    throw;
  }
}

extension::ChangeContent LiveDraft::content_of(const std::string& change_id) {
  review::LocalReview review = session_.review();
  return show_change(review, review.workspace().draft_folder(), change_id);
}

extension::Signs LiveDraft::signs(const std::string& change_id,
                                  const std::optional<std::string>& text) {
  review::LocalReview review = session_.review();
  return signs_of(find_change(review, change_id), review, text);
}

void LiveDraft::mark_seen(const extension::SeenMark& mark) {
  review::LocalReview review = session_.review();
  set_seen_mark(review, mark);
  publish();
}

void LiveDraft::edit_note(const std::string& id, const std::string& text) {
  session_.review().edit_note(id, text);
  publish();
}

void LiveDraft::dismiss_finding(size_t number) {
  session_.review().dismiss_finding(number);
  publish();
}

extension::Decided LiveDraft::decide(const std::vector<extension::Decision>& decisions) {
  return change_draft([&](review::LocalReview& review) { return carry_out(review, decisions); });
}

extension::Checks LiveDraft::checks(const extension::ChecksRequest& request) {
  if (request.action != extension::ChecksAction::show) refresh();
  review::LocalReview review = session_.review();
  extension::Checks answer = checks_.answer(review, request);
  publish();
  return answer;
}

extension::Proposed LiveDraft::propose(const extension::Proposal& proposal) {
  return change_draft([&](review::LocalReview& review) {
    return take_proposal(review, review.workspace().draft_folder(), proposal);
  });
}

extension::Undone LiveDraft::undo(bool skips_conflicts) {
  return change_draft([&](review::LocalReview& review) {
    return view_of_reversal(review.undo(skips_conflicts), review);
  });
}

extension::Undone LiveDraft::redo(bool skips_conflicts) {
  return change_draft([&](review::LocalReview& review) {
    const changes::Redone redone = review.redo(skips_conflicts);
    if (redone.is_rewind) show_new_history_();
    return view_of_reversal(redone, review);
  });
}

extension::Undone LiveDraft::restore(const std::vector<std::string>& paths) {
  return change_draft(
      [&](review::LocalReview& review) { return view_of_reversal(review.restore(paths), review); });
}

void LiveDraft::stop_task(const std::string& id) {
  session_.stop_work(id);
  publish_soon();
}

std::string LiveDraft::forward(std::uint16_t port) {
  std::string url = session_.ports().forward(port);
  publish_soon();
  return url;
}

std::vector<std::string> LiveDraft::turns() {
  std::vector<std::string> texts;
  for (const conversation::UserPrompt& turn : session_.conversation().read(&History::turns)) {
    texts.push_back(shorten(conversation::with_file_names(turn.prompt.typed), 2000));
  }
  return texts;
}

std::vector<extension::Model> LiveDraft::models() {
  std::vector<extension::Model> models;
  for (const auto& [choice, description] :
       model::list_models(*session_.config(), {}, model::KeyCommands::run)) {
    models.push_back({choice, description});
  }
  for (const session::GuestOffer& offer : session::guest_offers(*session_.config())) {
    models.push_back({offer.choice, offer.state, offer.title});
  }
  return models;
}

}  // namespace galley::acp
