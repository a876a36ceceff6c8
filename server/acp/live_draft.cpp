#include "acp/live_draft.hpp"

#include <spdlog/spdlog.h>

#include "acp/change_views.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "session/rewind.hpp"
#include "session/wording.hpp"

namespace galley::acp {
namespace {

using changes::Change;
using session::Desk;

constexpr auto poll_interval = std::chrono::seconds(1);
constexpr auto moment = std::chrono::milliseconds(50);
constexpr const char* outdated = "it has changed since it was shown";

std::map<std::string, Change> by_id(const changes::Draft& draft) {
  std::map<std::string, Change> found;
  for (Change& change : draft.changes()) {
    found.emplace(id_of(change), std::move(change));
  }
  return found;
}

Change find_change(const changes::Draft& draft, const std::string& id) {
  auto found = by_id(draft).extract(id);
  if (!found) throw rpc::Error(rpc::Code::not_found, "That change no longer waits.");
  return std::move(found.mapped());
}

/// Several of the client's decisions may be on parts of one change.
void add_to(changes::Decision& decision, const extension::Decision& part,
            const changes::Blobs& blobs) {
  changes::Answer answer{static_cast<changes::Verdict>(part.verdict), std::string(trim(part.note))};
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
  Desk desk = session_.desk();
  publish_changes(desk.draft());
  const extension::Status status = status_of(desk);
  if (!status.tasks.empty()) next_poll_.start(poll_interval);
  if (std::exchange(published_.status, status) != status) client_.send(session_.id(), status);
}

void LiveDraft::publish_soon() {
  next_poll_.start(moment);
}

void LiveDraft::publish_changes(const changes::Draft& draft) {
  extension::DraftDelta delta;
  std::map<std::string, std::string> states;
  for (const Change& change : draft.changes()) {
    const std::string id = id_of(change);
    states[id] = fmt::format("{} {} {} {}", change.revision,
                             change.conflict ? to_string(change.conflict->current) : "",
                             draft.backend().layers().at(change.place.layer).is_dormant,
                             session_.jail().display(change.place));
    const auto known = published_.changes.extract(id);
    if (!known || known.mapped() != states[id])
      delta.changed.push_back(summary_of(change, draft, session_.jail()));
  }
  for (const auto& [id, state] : std::exchange(published_.changes, std::move(states))) {
    delta.removed.push_back(id);
  }
  if (!delta.changed.empty() || !delta.removed.empty()) client_.send(session_.id(), delta);
}

extension::Status LiveDraft::status_of(Desk& desk) const {
  const std::vector<std::string>& roots = session_.jail().roots();
  extension::Status status{.roots = roots,
                           .draft_backend = std::string(session_.draft_backend()),
                           .is_sandboxed = session_.is_sandboxed(),
                           .can_undo = !session_.is_read_only() && desk.can_undo(),
                           .unsent_notes = desk.history().unsent_notes};
  for (const auto& [id, title, tokens] : desk.background_work()) {
    status.tasks.push_back({id, title, tokens});
  }
  for (const tools::Finding& finding : desk.history().findings) {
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
  Desk desk = session_.desk();
  desk.refresh();
  publish();
}

/// The client gets the draft as it is afterwards, before the answer and even after a failure.
template <typename Work>
auto LiveDraft::change_draft(const Work& work) {
  Desk desk = session_.desk();
  desk.prepare();
  try {
    auto result = work(desk);
    publish();
    return result;
  } catch (const std::exception&) {
    publish();
    throw;
  }
}

extension::ChangeContent LiveDraft::content_of(const std::string& change_id) {
  const Desk desk = session_.desk();
  return acp::content_of(find_change(desk.draft(), change_id), desk.draft(), session_.jail());
}

extension::Decided LiveDraft::decide(const std::vector<extension::Decision>& decisions) {
  return change_draft([&](Desk& desk) {
    const std::map<std::string, Change> waiting = by_id(desk.draft());
    extension::Decided decided;
    std::map<std::string, size_t> positions;
    std::vector<changes::Decision> joined;
    for (const extension::Decision& part : decisions) {
      const auto change = waiting.find(part.id);
      if (change == waiting.end() || change->second.revision != part.revision) {
        decided.failures.push_back({part.id, outdated});
        continue;
      }
      const auto [position, is_new] = positions.emplace(part.id, joined.size());
      if (is_new) joined.push_back({change->second});
      add_to(joined[position->second], part, desk.draft().blobs());
    }
    const std::vector<changes::Outcome> outcomes = desk.decide(joined);
    decided.summary = session::tally_of(outcomes);
    for (const auto& [decision, obstacle] : outcomes) {
      if (obstacle) decided.failures.push_back({id_of(decision.change), *obstacle});
    }
    return decided;
  });
}

void LiveDraft::propose(const extension::Proposal& proposal) {
  change_draft([&](Desk& desk) {
    const Change change = find_change(desk.draft(), proposal.id);
    if (change.revision != proposal.revision) throw Error("Your edit was not taken: {}.", outdated);
    desk.amend(change, proposal.text);
    return true;
  });
}

extension::Undone LiveDraft::undo(bool skips_conflicts) {
  return change_draft([&](Desk& desk) {
    const changes::Undone undone = desk.undo(skips_conflicts);
    return extension::Undone{session::summary_of(undone, session_.jail()), undone.conflicts.size()};
  });
}

void LiveDraft::stop_task(const std::string& id) {
  session_.desk().stop(id);
  publish_soon();
}

std::vector<std::string> LiveDraft::turns() {
  std::vector<std::string> texts;
  for (const conversation::Request& turn : session::turns_of(session_.desk().history())) {
    texts.push_back(shorten(turn.prompt.typed, 2000));
  }
  return texts;
}

std::vector<extension::Model> LiveDraft::models() {
  const config::Config config = session_.desk().config();
  std::vector<extension::Model> models;
  for (const auto& [choice, description] : model::list_models(config, {})) {
    models.push_back({choice, description});
  }
  return models;
}

}  // namespace galley::acp
