#include "acp/file_review.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/markdown.hpp"
#include "base/text.hpp"
#include "review/change_text.hpp"
#include "review/git_text.hpp"

namespace galley::acp {
namespace {

using changes::Change;
using changes::ChangeKind;
using changes::Verdict;

ToolKind kind_of(const Change& change) {
  if (change.kind == ChangeKind::git) return ToolKind::other;
  if (change.kind == ChangeKind::rename) return ToolKind::move;
  return change.kind == ChangeKind::remove ? ToolKind::remove : ToolKind::edit;
}

std::vector<PermissionOption> options_for(const Change& change) {
  if (change.conflict && change.kind == ChangeKind::git) {
    return {{OptionKind::allow_once, "Keep it in the draft for now"},
            {OptionKind::reject_once, "Drop it, and leave the accepted text uncommitted"},
            {OptionKind::reject_always, "Have the agent redo it"}};
  }
  if (change.conflict) {
    return {{OptionKind::allow_once, "Keep it in the draft for now"},
            {OptionKind::reject_once, "Drop the agent's change"}};
  }
  if (change.is_protected || change.kind == ChangeKind::git)
    return {{OptionKind::allow_once, "Accept"}, {OptionKind::reject_once, "Reject"}};
  return {{OptionKind::allow_once, "Accept"},
          {OptionKind::allow_always, "Accept this and the rest"},
          {OptionKind::reject_once, "Reject"}};
}

class FileReview {
 public:
  FileReview(Connection& connection, const std::string& session_id, review::Review& review)
      : connection_(connection), session_id_(session_id), review_(review), blobs_(review.blobs()) {}

  /// Returns whether to go on to the next change.
  bool ask_next(const std::stop_token& stop) {
    // Listed anew each time, since a landing rebases the rest on what the user has saved.
    const std::vector<Change> waiting = review_.changes();
    const auto next = std::ranges::find_if(waiting, [&](const Change& change) {
      return change.needs_review() &&
             !asked_.contains({change.revision, change.conflict.has_value()});
    });
    if (next == waiting.end() || stop.stop_requested()) return false;
    asked_.insert({next->revision, next->conflict.has_value()});

    const ToolCall card = card_for(*next);
    connection_.update(session_id_, card);
    const auto answer = connection_.request_permission(session_id_, card, options_for(*next), stop);
    ToolStatus status = ToolStatus::failed;
    try {
      if (answer && decide(*next, *answer, waiting)) status = ToolStatus::completed;
    } catch (const std::exception&) {
      connection_.update(session_id_, ToolCallUpdate{.id = card.id, .status = status});
      throw;
    }
    connection_.update(session_id_, ToolCallUpdate{.id = card.id, .status = status});
    return answer.has_value();
  }

  std::vector<changes::Outcome> outcomes;

 private:
  /// Returns whether the change landed.
  bool decide(const Change& change, OptionKind answer, const std::vector<Change>& waiting) {
    if (change.conflict && answer == OptionKind::allow_once) return false;
    const bool is_redone = answer == OptionKind::reject_always;
    const Verdict verdict =
        answer == OptionKind::reject_once || is_redone ? Verdict::reject : Verdict::accept;
    std::vector<changes::Decision> decisions = {
        {change, {verdict, is_redone ? review::redo_commits_note : ""}}};
    for (const Change& other : waiting) {
      if (answer == OptionKind::allow_always && other.may_be_accepted_unseen() &&
          other.revision != change.revision) {
        decisions.push_back({other, {Verdict::accept}});
      }
    }
    const std::vector<changes::Outcome> decided = review_.decide(decisions);
    outcomes.insert(outcomes.end(), decided.begin(), decided.end());
    return decided.front().landed();
  }

  ToolCall card_for(const Change& change) const {
    const char* prefix = change.is_protected ? "Protected: " : "";
    ToolCall card{
        .id = random_id(),
        .title = (change.conflict ? "Conflict: " : prefix) +
                 visible_line(change.is_routine() ? review::label_of(change, review_.paths())
                                                  : review::title_of(change, review_.paths())),
        .kind = kind_of(change),
        .locations = {review_.paths().absolute(change.place)}};
    std::string remarks;
    if (change.conflict) remarks += fmt::format("This cannot land: {}.\n", change.conflict->reason);
    if (change.is_protected) remarks += fmt::format("{}\n", review::protected_warning);
    if (change.autorun != changes::Autorun::none) remarks += review::autorun_warning(change) + "\n";
    if (const auto marked = review::marked_conflict(change, blobs_); marked && change.conflict) {
      card.content.push_back(diff_of(change.place, change.conflict->current, *marked));
    } else if (change.kind == ChangeKind::rename) {
      card.locations.push_back(review_.paths().absolute(change.files.front().place));
      remarks += review::rename_detail(change, blobs_);
      if (const auto file = change.as_one_file(); file && review::has_text_diff(*file, blobs_))
        card.content.push_back(diff_of(file->place, file->before, blobs_.read_text(file->after)));
    } else if (change.kind == ChangeKind::git) {
      card.locations.clear();
      card.content.emplace_back(
          TextBlock{code_block(review::git_description_with_patch(change.git))});
    } else {
      remarks += add_diffs(card, change);
    }
    if (!remarks.empty())
      card.content.emplace_back(TextBlock{escape_markdown(make_visible(trim(remarks)))});
    return card;
  }

  /// Returns what the diffs do not show.
  std::string add_diffs(ToolCall& card, const Change& change) const {
    std::string remarks;
    for (const changes::FileChange& file : change.files) {
      if (review::has_text_diff(file, blobs_))
        card.content.push_back(diff_of(file.place, file.before, blobs_.read_text(file.after)));
      const std::string detail = review::detail_of(file, blobs_);
      if (detail.empty()) continue;
      remarks += fmt::format("{}: {}\n", review_.paths().display(file.place), detail);
      // Some clients show only the first item, which is the diff.
      if (change.files.size() == 1) card.title += fmt::format(" ({})", visible_line(detail));
    }
    return remarks;
  }

  ToolContent diff_of(const sandbox::Place& place, const changes::Version& before,
                      std::string after) const {
    std::string old_text = blobs_.read_text(before);
    if (std::max(old_text.size(), after.size()) <= diff_size_limit) {
      return Diff{review_.paths().absolute(place),
                  before.is_file() ? std::optional(std::move(old_text)) : std::nullopt,
                  std::move(after)};
    }
    std::string patch;
    for (const changes::Hunk& hunk : changes::diff_lines(old_text, after)) {
      patch += format_hunk(hunk);
    }
    return TextBlock{code_block(patch)};
  }

  Connection& connection_;
  const std::string& session_id_;
  review::Review& review_;
  const changes::Blobs& blobs_;
  /// Each revision is asked about once, and once more if it turns out to conflict.
  std::set<std::pair<std::string, bool>> asked_;
};

}  // namespace

std::vector<changes::Outcome> review_file_by_file(Connection& connection,
                                                  const std::string& session_id,
                                                  review::Review& review,
                                                  const std::stop_token& stop) {
  FileReview file_review(connection, session_id, review);
  while (file_review.ask_next(stop)) {
  }
  // The model is told of what the user has put off too.
  std::vector<changes::Decision> put_off;
  for (const Change& change : review.changes()) {
    if (change.needs_review()) put_off.push_back({change});
  }
  if (!put_off.empty() && !stop.stop_requested()) review.decide(put_off);
  return file_review.outcomes;
}

}  // namespace galley::acp
