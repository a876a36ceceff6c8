#include "acp/extension/review_requests.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "acp/extension/change_views.hpp"
#include "base/text.hpp"
#include "galley/protocol/rpc.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/parallel.hpp"
#include "review/change_text.hpp"
#include "review/edited_proposals.hpp"
#include "review/outcome_text.hpp"

namespace galley::acp {
namespace {

using changes::Change;

std::map<std::string, Change> by_id(review::Review& review) {
  std::map<std::string, Change> found;
  for (Change& change : review.changes_with_unsaved()) {
    found.emplace(id_of(change), std::move(change));
  }
  return found;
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
                           const review::Review& review, const review::ShownProposals& shown) {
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

std::vector<changes::Decision> join_decisions(std::vector<extension::Decision> parts,
                                              review::Review& review,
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

Change find_change(review::Review& review, const std::string& id) {
  auto found = by_id(review).extract(id);
  if (!found) throw rpc::Error(rpc::Code::not_found, "That change no longer waits.");
  return std::move(found.mapped());
}

extension::DraftDelta take_delta(review::Review& review,
                                 std::map<std::string, std::string>& published,
                                 PublishedReading& reading) {
  extension::DraftDelta delta;
  std::map<std::string, std::string> states;
  std::vector<Change> listed = review.changes_with_unsaved();
  std::erase_if(listed, [](const Change& change) { return change.is_cache; });
  add_reading(delta, review, listed, reading);
  std::vector<const Change*> changed;
  for (const Change& change : listed) {
    const std::string id = id_of(change);
    states[id] = shown_state_of(change, review.paths()) + review.paths().display(change.place);
    const auto known = published.find(id);
    if (known == published.end() || known->second != states[id]) changed.push_back(&change);
  }
  delta.changed.resize(changed.size());
  sandbox::for_each_index(changed.size(), [&](size_t index) {
    const Change& change = *changed[index];
    delta.changed[index] = summary_of(change, review, reading.guide.line_counts_of(change));
  });
  for (const auto& [id, state] : published) {
    if (!states.contains(id)) delta.removed.push_back(id);
  }
  published = std::move(states);
  return delta;
}

extension::ChangeContent show_change(review::Review& review, const std::string& draft_folder,
                                     const std::string& change_id) {
  const Change change = find_change(review, change_id);
  const std::vector<changes::Hunk> hunks = changes::hunks_of(review.blobs(), change);
  extension::ChangeContent content = content_of(change, hunks, review);
  content.origins = origins_of(review, change, hunks);
  if (content.is_editable)
    review::ShownProposals(draft_folder).keep(content.change.revision, content.after);
  return content;
}

extension::Decided carry_out(review::Review& review,
                             const std::vector<extension::Decision>& decisions) {
  extension::Decided decided;
  const std::vector<changes::Outcome> outcomes =
      review.decide(join_decisions(decisions, review, decided.failures));
  decided.summary = review::tally_of(outcomes, review.paths());
  add_unsaved_files(decided, outcomes, review.paths());
  for (const auto& [decision, obstacle, rejection] : outcomes) {
    if (obstacle) decided.failures.push_back({id_of(decision.change), *obstacle});
  }
  return decided;
}

extension::Proposed take_proposal(review::Review& review, const std::string& draft_folder,
                                  const extension::Proposal& proposal) {
  const Change change = find_change(review, proposal.id);
  const review::ShownProposals shown(draft_folder);
  const std::string text = merged_text_of(proposal, change, review, shown);
  const std::string revision = "edit-" + changes::hash_of(proposal.text);
  shown.keep(revision, without_bom(proposal.text));
  review.amend(change, text);
  return extension::Proposed{revision, without_bom(text) != without_bom(proposal.text)};
}

}  // namespace galley::acp
