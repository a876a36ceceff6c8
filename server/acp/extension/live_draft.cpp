#include "acp/extension/live_draft.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>

#include "acp/extension/change_views.hpp"
#include "acp/extension/placements.hpp"
#include "base/text.hpp"
#include "conversation/file_names.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/change_text.hpp"
#include "review/edited_proposals.hpp"
#include "session/choices.hpp"

namespace galley::acp {
namespace {

using changes::Change;
using conversation::History;

constexpr auto poll_interval = std::chrono::seconds(1);
constexpr auto moment = std::chrono::milliseconds(50);

std::map<std::string, Change> by_id(review::LocalReview& review) {
  std::map<std::string, Change> found;
  for (Change& change : review.changes_with_unsaved()) {
    found.emplace(id_of(change), std::move(change));
  }
  return found;
}

Change find_change(review::LocalReview& review, const std::string& id) {
  auto found = by_id(review).extract(id);
  if (!found) throw rpc::Error(rpc::Code::not_found, "That change no longer waits.");
  return std::move(found.mapped());
}

/// It differs whenever a client has to fetch the change again. The same commits can show another
/// patch, since that is the part of them which the draft's files lack.
std::string shown_state_of(const Change& change, const sandbox::PathNames& paths) {
  return fmt::format("{} {} {} {} {} {} {} ", change.revision, change.has_unsaved_edits,
                     std::hash<std::string>()(review::list_output(change, paths)),
                     review::label_of(change, paths),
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

/// Returns why the lines cannot be decided, if they cannot.
std::optional<std::string> add_lines_to(changes::Decision& decision,
                                        const extension::Decision& part,
                                        const changes::Blobs& blobs) {
  if (const auto& conflict = decision.change.conflict) return conflict->reason;
  if (!changes::can_have_parts(blobs, decision.change)) return "it is decided as a whole";
  changes::ChosenLines lines;
  if (part.old_lines) lines.before.insert(part.old_lines->begin(), part.old_lines->end());
  if (part.new_lines) lines.after.insert(part.new_lines->begin(), part.new_lines->end());
  changes::Decision answered = decision;
  if (!answer_lines(blobs, answered, lines,
                    {verdict_of(part.verdict), std::string(trim(part.note))}))
    return "none of the chosen lines is changed";
  decision = std::move(answered);
  return std::nullopt;
}

/// Returns one decision for each change, and adds those that do not fit the draft to `failures`.
std::vector<changes::Decision> join_decisions(std::vector<extension::Decision> parts,
                                              review::LocalReview& review,
                                              std::vector<extension::Failure>& failures) {
  // Choosing lines cuts a change anew, after which the positions of its hunks mean nothing.
  std::ranges::stable_sort(parts, {}, &extension::Decision::chooses_lines);
  const std::map<std::string, Change> waiting = by_id(review);
  std::map<std::string, size_t> positions;
  std::vector<changes::Decision> joined;
  for (const extension::Decision& part : parts) {
    const auto change = waiting.find(part.id);
    if (change == waiting.end() || !review::has_revision(change->second, part.revision)) {
      failures.push_back({part.id, review::outdated_change});
      continue;
    }
    // A client may have shown the hunks before an edit of the user's made this a conflict.
    if (const auto& conflict = change->second.conflict; conflict && part.hunks) {
      failures.push_back({part.id, conflict->reason});
      continue;
    }
    const auto [position, is_new] = positions.emplace(part.id, joined.size());
    if (is_new) joined.push_back({change->second});
    if (!part.chooses_lines()) {
      add_to(joined[position->second], part, review.blobs());
    } else if (auto reason = add_lines_to(joined[position->second], part, review.blobs())) {
      failures.push_back({part.id, *std::move(reason)});
      if (!is_new) continue;
      joined.pop_back();
      positions.erase(position);
    }
  }
  return joined;
}

/// Tells the user of the files that got a change in their buffer only.
void add_unsaved_files(extension::Decided& decided, const std::vector<changes::Outcome>& outcomes,
                       const sandbox::PathNames& paths) {
  std::vector<std::string> names;
  for (const changes::Outcome& outcome : outcomes) {
    const Change& change = outcome.decision.change;
    if (!outcome.landed() || !change.has_unsaved_edits) continue;
    decided.unsaved.push_back(paths.absolute(change.shown_place()));
    names.push_back(
        visible_line(short_names_for(change.place, paths).display(change.shown_place())));
  }
  if (names.empty()) return;
  decided.summary += fmt::format("\n{} {} unsaved. Save to keep the change, or it waits again.",
                                 fmt::join(names, ", "), names.size() == 1 ? "is" : "are");
}

/// Returns the user's text with all that the proposal has gained since their edit began.
std::string merged_text_of(const extension::Proposal& proposal, const Change& change,
                           const review::LocalReview& review, const review::ShownProposals& shown) {
  if (proposal.revision == review::shown_revision(change) ||
      !review::can_amend(change, review.blobs()))
    return proposal.text;
  const auto base = shown.find(proposal.revision);
  if (!base) throw Error("Your edit was not taken: {}.", review::outdated_change);
  auto merged = review::merge_edited_proposal(change, review.blobs(), *base,
                                              without_bom(proposal.text), proposal.overwrites);
  if (merged) return *std::move(merged);
  throw rpc::Error(rpc::Code::edit_overlaps,
                   "Your edit was not taken: the same lines have changed since you began it.");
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
  for (const Change& change : review.changes_with_unsaved()) {
    if (change.is_cache) continue;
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
  extension::ChangeContent content = acp::content_of(find_change(review, change_id), review);
  if (content.is_editable)
    review::ShownProposals(review.workspace().draft_folder())
        .keep(content.change.revision, content.after);
  return content;
}

extension::Signs LiveDraft::signs(const std::string& change_id,
                                  const std::optional<std::string>& text) {
  review::LocalReview review = session_.review();
  return signs_of(find_change(review, change_id), review, text);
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
  return change_draft([&](review::LocalReview& review) {
    extension::Decided decided;
    const std::vector<changes::Outcome> outcomes =
        review.decide(join_decisions(decisions, review, decided.failures));
    decided.summary = review::tally_of(outcomes, review.paths());
    add_unsaved_files(decided, outcomes, review.paths());
    for (const auto& [decision, obstacle, rejection] : outcomes) {
      if (obstacle) decided.failures.push_back({id_of(decision.change), *obstacle});
    }
    return decided;
  });
}

extension::Proposed LiveDraft::propose(const extension::Proposal& proposal) {
  return change_draft([&](review::LocalReview& review) {
    const Change change = find_change(review, proposal.id);
    const review::ShownProposals shown(review.workspace().draft_folder());
    const std::string text = merged_text_of(proposal, change, review, shown);
    const std::string revision = "edit-" + changes::hash_of(proposal.text);
    shown.keep(revision, without_bom(proposal.text));
    review.amend(change, text);
    return extension::Proposed{revision, without_bom(text) != without_bom(proposal.text)};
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
