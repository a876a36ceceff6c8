#include "acp/extension/live_draft.hpp"

#include <spdlog/spdlog.h>

#include <functional>

#include "acp/extension/change_views.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/change_text.hpp"

namespace galley::acp {
namespace {

using changes::Change;
using conversation::History;

constexpr auto poll_interval = std::chrono::seconds(1);
constexpr auto moment = std::chrono::milliseconds(50);

std::map<std::string, Change> by_id(review::Review& review) {
  std::map<std::string, Change> found;
  for (Change& change : review.changes()) {
    found.emplace(id_of(change), std::move(change));
  }
  return found;
}

Change find_change(review::Review& review, const std::string& id) {
  auto found = by_id(review).extract(id);
  if (!found) throw rpc::Error(rpc::Code::not_found, "That change no longer waits.");
  return std::move(found.mapped());
}

/// It differs whenever a client has to fetch the change again. The same commits can show another
/// patch, since that is the part of them which the draft's files lack.
std::string shown_state_of(const Change& change, const sandbox::PathNames& paths) {
  return fmt::format("{} {} {} {} {} ", change.revision, review::label_of(change, paths),
                     change.conflict ? to_string(change.conflict->current) : "",
                     paths.layers().at(change.place.layer).is_detached,
                     std::hash<std::string>()(change.git.unreviewed_patch));
}

changes::Verdict verdict_of(extension::Verdict verdict) {
  switch (verdict) {
    case extension::Verdict::accept:
      return changes::Verdict::accept;
    case extension::Verdict::reject:
      return changes::Verdict::reject;
    case extension::Verdict::wait:
      break;
  }
  return changes::Verdict::wait;
}

/// Several of the client's decisions may be on parts of one change.
void add_to(changes::Decision& decision, const extension::Decision& part,
            const changes::Blobs& blobs) {
  changes::Answer answer{verdict_of(part.verdict), std::string(trim(part.note))};
  if (!part.hunks) {
    decision.whole = std::move(answer);
    decision.hunks.clear();
    return;
  }
  if (decision.hunks.empty()) {
    decision.hunks.resize(changes::hunks_of(blobs, decision.change).size(),
                          {decision.whole.verdict});
  }
  for (const size_t position : *part.hunks) {
    if (position >= decision.hunks.size())
      throw rpc::Error(rpc::Code::invalid_params,
                       fmt::format("the change has no hunk {}", position));
    decision.hunks[position] = answer;
    answer.note.clear();
  }
}

}  // namespace

void LiveDraft::publish() {
  const std::lock_guard lock(publishing_);
  publish_changes();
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
  extension::DraftDelta delta;
  std::map<std::string, std::string> states;
  for (const Change& change : review.listed_changes()) {
    const std::string id = id_of(change);
    states[id] = shown_state_of(change, review.paths()) + session_.jail().display(change.place);
    const auto known = published_.changes.extract(id);
    if (!known || known.mapped() != states[id]) delta.changed.push_back(summary_of(change, review));
  }
  for (const auto& [id, state] : std::exchange(published_.changes, std::move(states))) {
    delta.removed.push_back(id);
  }
  if (!delta.changed.empty() || !delta.removed.empty()) client_.send(session_.id(), delta);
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
  for (const tools::Finding& finding : session_.conversation().read(&History::findings)) {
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
    refresh();
  } catch (const std::exception& failure) {
    spdlog::warn("cannot look at the draft: {}", failure.what());
  }
}

void LiveDraft::refresh() {
  session_.refresh();
  publish();
}

/// The client gets the draft as it is afterwards, before the answer and even after a failure.
auto LiveDraft::change_draft(const auto& work) {
  review::LocalReview review = session_.review();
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
  return acp::content_of(find_change(review, change_id), review);
}

extension::Decided LiveDraft::decide(const std::vector<extension::Decision>& decisions) {
  return change_draft([&](review::LocalReview& review) {
    const std::map<std::string, Change> waiting = by_id(review);
    extension::Decided decided;
    std::map<std::string, size_t> positions;
    std::vector<changes::Decision> joined;
    for (const extension::Decision& part : decisions) {
      const auto change = waiting.find(part.id);
      if (change == waiting.end() || change->second.revision != part.revision) {
        decided.failures.push_back({part.id, review::outdated_change});
        continue;
      }
      const auto [position, is_new] = positions.emplace(part.id, joined.size());
      if (is_new) joined.push_back({change->second});
      add_to(joined[position->second], part, review.blobs());
    }
    const std::vector<changes::Outcome> outcomes = review.decide(joined);
    decided.summary = review::tally_of(outcomes, review.paths());
    for (const auto& [decision, obstacle, rejection] : outcomes) {
      if (obstacle) decided.failures.push_back({id_of(decision.change), *obstacle});
    }
    return decided;
  });
}

void LiveDraft::propose(const extension::Proposal& proposal) {
  change_draft([&](review::LocalReview& review) {
    const Change change = find_change(review, proposal.id);
    if (change.revision != proposal.revision)
      throw Error("Your edit was not taken: {}.", review::outdated_change);
    review.amend(change, proposal.text);
    return true;
  });
}

extension::Undone LiveDraft::undo(bool skips_conflicts) {
  return change_draft([&](review::LocalReview& review) {
    const changes::Undone undone = review.undo(skips_conflicts);
    return extension::Undone{review::summary_of(undone, session_.jail()), undone.conflicts.size()};
  });
}

extension::Undone LiveDraft::redo(bool skips_conflicts) {
  return change_draft([&](review::LocalReview& review) {
    const changes::Redone redone = review.redo(skips_conflicts);
    if (redone.is_rewind) show_new_history_();
    return extension::Undone{review::summary_of(redone, session_.jail()), redone.conflicts.size()};
  });
}

extension::Undone LiveDraft::restore(const std::vector<std::string>& paths) {
  return change_draft([&](review::LocalReview& review) {
    const changes::Restored restored = review.restore(paths);
    return extension::Undone{review::summary_of(restored, session_.jail()),
                             restored.conflicts.size()};
  });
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
    texts.push_back(shorten(turn.prompt.typed, 2000));
  }
  return texts;
}

std::vector<extension::Model> LiveDraft::models() {
  std::vector<extension::Model> models;
  for (const auto& [choice, description] : model::list_models(*session_.config(), {})) {
    models.push_back({choice, description});
  }
  return models;
}

}  // namespace galley::acp
