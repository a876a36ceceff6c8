#include "acp/guest_review.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "acp/extension/change_views.hpp"
#include "acp/extension/language_requests.hpp"
#include "acp/extension/placements.hpp"
#include "acp/extension/review_requests.hpp"
#include "base/text.hpp"
#include "changes/draft_lock.hpp"
#include "changes/landing/journal.hpp"
#include "review/change_text.hpp"
#include "session/stored/stored_review.hpp"
#include "workspace/trust.hpp"

namespace galley::acp {
namespace {

constexpr std::chrono::milliseconds guest_poll_interval(1000);
/// Each poll is a sync in the guest's process, which takes at most one part in this many of the
/// time.
constexpr int guest_poll_rest_factor = 10;

std::set<std::string> files_waiting_in(review::Review& review) {
  std::set<std::string> paths;
  for (const changes::Change& change : review.listed_changes()) {
    for (const changes::FileChange& file : change.files) {
      paths.insert(review.paths().absolute(file.place));
    }
  }
  return paths;
}

/// The other process cannot reach the editor's buffers, whose next save would undo a landing.
std::set<std::string> changes_under(const std::vector<extension::Buffer>& unsaved,
                                    review::Review& review) {
  std::set<std::string> ids;
  for (const changes::Change& change : review.changes()) {
    for (const changes::FileChange& file : change.files) {
      const std::string path = review.paths().absolute(file.place);
      if (std::ranges::count(unsaved, path, &extension::Buffer::path) > 0)
        ids.insert(id_of(change));
    }
  }
  return ids;
}

}  // namespace

std::unique_ptr<GuestReview> GuestReview::open(Connection& connection,
                                               const session::Options& options) {
  if (options.origin != session::Origin::resume || options.agent.editor == nullptr) return nullptr;
  store::Database database = store::open();
  if (!session::is_stored(database, options.source)) return nullptr;
  session::SessionRecord record = session::find_session(database, options.source);
  if (session::OpenWorkspace::is_open(record.draft_id)) return nullptr;
  const auto review = review::connect_to_review(changes::folder_of_draft(database, record.draft_id),
                                                record.id, record.folder);
  auto live = review ? review->live_status() : std::nullopt;
  if (!live || live->terminal_guest.empty()) return nullptr;
  return std::make_unique<GuestReview>(connection, options, std::move(record), *std::move(live));
}

GuestReview::GuestReview(Connection& connection, session::Options options,
                         session::SessionRecord record, review::LiveStatus live)
    : connection_(connection),
      options_(std::move(options)),
      record_(std::move(record)),
      live_(std::move(live)),
      draft_folder_(changes::folder_of_draft(database_, record_.draft_id)) {}

SessionInfo GuestReview::info() const {
  const auto& [mode, id, name, description] = policy::info_of(live_.mode);
  ConfigOption mode_option{mode_option_id, "Mode", "mode", std::string(id)};
  mode_option.choices.push_back({std::string(id), std::string(name), std::string(description)});
  ConfigOption model_option{"model", "Model", "model", live_.terminal_guest};
  model_option.choices.push_back({live_.terminal_guest, live_.terminal_guest, "In a terminal"});
  return {.id = record_.id,
          .options = {mode_option, model_option},
          .roots = session::checked_roots(options_.roots),
          .draft_backend = live_.draft_backend,
          .is_sandboxed = live_.is_sandboxed};
}

void GuestReview::announce() {
  connection_.update(record_.id, TitleUpdate{record_.title});
  tell_user(live_.terminal_guest + " runs in a terminal. You can review its changes here.");
  next_poll_.start(guest_poll_interval);
  refresh();
}

const session::Options& GuestReview::options_for_taking_over() const {
  if (review::connect_to_review(draft_folder_, record_.id, record_.folder)) refuse();
  return options_;
}

Published GuestReview::hand_over() {
  const std::lock_guard lock(mutex_);
  is_handed_over_ = true;
  return std::move(published_);
}

void GuestReview::refuse() const {
  throw rpc::Error(
      rpc::Code::invalid_params,
      live_.terminal_guest +
          " has this session open in a terminal. Here you can only review its changes.");
}

void GuestReview::tell_user(const std::string& text) {
  connection_.update(record_.id, MessageChunk{make_visible(trim(text)), Speaker::notice});
}

/// The caller holds the mutex.
void GuestReview::publish(review::Review& review) {
  extension::Client& client = connection_.extended_client();
  const extension::DraftDelta delta = take_delta(review, published_.changes, published_.reading);
  if (!delta.is_empty()) client.send(record_.id, delta);
  for (const std::string& notice : review.take_notices()) {
    tell_user(notice);
  }
  changes::Reversals reversals(database_, record_.draft_id);
  const extension::Status status{
      .roots = session::checked_roots(options_.roots),
      .draft_backend = live_.draft_backend,
      .is_sandboxed = live_.is_sandboxed,
      .can_undo = !changes::Journal(database_, record_.draft_id).next_to_undo().empty(),
      .can_redo = reversals.next_to_redo(record_.id).has_value(),
      .can_restore = reversals.has_rejections()};
  if (std::exchange(published_.status, status) != status) client.send(record_.id, status);
}

void GuestReview::poll() {
  const auto started = Countdown::Clock::now();
  try {
    const std::lock_guard lock(mutex_);
    if (is_handed_over_) return;
    const auto review = review::connect_to_review(draft_folder_, record_.id, record_.folder);
    if (review) publish(*review);
    if (!review && was_open_) publish(*session::open_review(record_));
    was_open_ = review != nullptr;
  } catch (const std::exception& failure) {
    spdlog::debug("cannot look at the guest's draft: {}", failure.what());
  }
  const auto spent = Countdown::Clock::now() - started;
  next_poll_.start(guest_poll_interval + spent * guest_poll_rest_factor);
}

/// The client gets the draft as it is afterwards, before the answer and even after a failure.
auto GuestReview::with_review(const auto& work) {
  const std::lock_guard lock(mutex_);
  const std::unique_ptr<review::Review> review = session::open_review(record_);
  try {
    auto result = work(*review);
    publish(*review);
    return result;
  } catch (const std::exception&) {
    publish(*review);
    throw;
  }
}

/// Like `with_review`, for work that may write the user's files, which the editor then reads again.
auto GuestReview::change_files(const auto& work) {
  const std::string reason = workspace::read_only_reason(workspace::load_config({record_.folder}));
  if (!reason.empty()) throw Error("{}", reason);
  return with_review([&](review::Review& review) {
    std::set<std::string> paths = files_waiting_in(review);
    auto result = work(review);
    paths.merge(files_waiting_in(review));
    connection_.extended_client().send_landed({paths.begin(), paths.end()});
    return result;
  });
}

void GuestReview::refresh() {
  const std::lock_guard lock(mutex_);
  publish(*session::open_review(record_));
}

extension::ChangeContent GuestReview::content_of(const std::string& change_id) {
  return with_review(
      [&](review::Review& review) { return show_change(review, draft_folder_, change_id); });
}

extension::Problems GuestReview::problems(const std::string& change_id, bool /*rechecks*/) {
  extension::Problems found =
      with_review([&](review::Review& review) { return problems_in(review, change_id); });
  // The guest's process does not say when a check has ended.
  found.is_pending = true;
  return found;
}

void GuestReview::look_up(const extension::SymbolQuery& query,
                          const extension::SymbolReply& reply) {
  const auto asked = with_review([&](review::Review& review) { return query_for(review, query); });
  if (!asked) return reply(answer_for_unseen_text());
  const std::lock_guard lock(mutex_);
  std::erase_if(lookups_, [](const std::future<void>& lookup) {
    return lookup.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  lookups_.push_back(std::async(std::launch::async, [folder = draft_folder_, sent = *asked, reply] {
    reply(symbol_answer_of(review::ask_language_server_of(folder, sent)));
  }));
}

extension::Signs GuestReview::signs(const std::string& change_id,
                                    const std::optional<std::string>& text) {
  return with_review([&](review::Review& review) {
    return signs_of(find_change(review, change_id), review, text);
  });
}

void GuestReview::mark_seen(const extension::SeenMark& mark) {
  const std::lock_guard lock(mutex_);
  const std::unique_ptr<review::Review> review = session::open_review(record_);
  set_seen_mark(*review, mark);
  publish(*review);
}

extension::Decided GuestReview::decide(const std::vector<extension::Decision>& decisions) {
  const std::vector<extension::Buffer> unsaved = connection_.extended_client().unsaved();
  return change_files([&](review::Review& review) {
    const std::set<std::string> blocked = changes_under(unsaved, review);
    std::vector<extension::Decision> possible;
    std::vector<extension::Failure> failures;
    for (const extension::Decision& decision : decisions) {
      if (decision.verdict == extension::Verdict::accept && blocked.contains(decision.id)) {
        failures.push_back({decision.id, "it has unsaved edits, so save it first"});
      } else {
        possible.push_back(decision);
      }
    }
    extension::Decided decided = carry_out(review, possible);
    decided.failures.insert(decided.failures.end(), failures.begin(), failures.end());
    return decided;
  });
}

extension::Checks GuestReview::checks(const extension::ChecksRequest& request) {
  if (request.action == extension::ChecksAction::send) refuse();
  const auto answer = [&](review::Review& review) { return checks_.answer(review, request); };
  return request.action == extension::ChecksAction::save ? change_files(answer)
                                                         : with_review(answer);
}

extension::Proposed GuestReview::propose(const extension::Proposal& proposal) {
  return with_review(
      [&](review::Review& review) { return take_proposal(review, draft_folder_, proposal); });
}

extension::Undone GuestReview::undo(bool skips_conflicts) {
  return change_files([&](review::Review& review) {
    return view_of_reversal(review.undo(skips_conflicts), review);
  });
}

extension::Undone GuestReview::redo(bool skips_conflicts) {
  return change_files([&](review::Review& review) {
    return view_of_reversal(review.redo(skips_conflicts), review);
  });
}

extension::Undone GuestReview::restore(const std::vector<std::string>& paths) {
  return with_review(
      [&](review::Review& review) { return view_of_reversal(review.restore(paths), review); });
}

void GuestReview::edit_note(const std::string& /*id*/, const std::string& /*text*/) {
  refuse();
}

void GuestReview::dismiss_finding(size_t /*number*/) {
  refuse();
}

void GuestReview::stop_task(const std::string& /*id*/) {
  refuse();
}

std::string GuestReview::forward(std::uint16_t /*port*/) {
  refuse();
}

}  // namespace galley::acp
