#include "review/open_findings.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "changes/diff/renames.hpp"

namespace galley::review {
namespace {

using conversation::FindingClosed;

sandbox::Place place_after_renames(const std::vector<changes::Change>& waiting,
                                   const sandbox::Place& place) {
  for (const changes::Change& change : waiting) {
    if (change.kind != changes::ChangeKind::rename) continue;
    for (const changes::FileChange& file : change.files) {
      if (file.place != place || file.after.exists()) continue;
      return change.is_folder_rename() ? changes::renamed_place(change, place) : change.place;
    }
  }
  return place;
}

/// This function does not read the view, which a mirror may still be copying.
std::optional<std::string> drafted_bytes(const workspace::Workspace& workspace,
                                         const std::vector<changes::Change>& waiting,
                                         const sandbox::Place& place) {
  for (const changes::Change& change : waiting) {
    const auto file = std::ranges::find(change.files, place, &changes::FileChange::place);
    if (file == change.files.end() || !change.needs_review()) continue;
    if (!file->after.is_file() || file->after.size > changes::text_limit) return std::nullopt;
    return workspace.blobs().read(file->after);
  }
  const sandbox::ReadOnlyTree& real = workspace.backend().real(place.layer);
  if (real.stat(place.path).kind != sandbox::Kind::file) return std::nullopt;
  return real.open_file(place.path).read(changes::text_limit);
}

size_t lines_apart(const tools::Finding& finding, const changes::Hunk& edit) {
  if (edit.old_offset >= finding.end_line) return edit.old_offset + 1 - finding.end_line;
  const size_t last = edit.old_offset + edit.old_count;
  return last < finding.line ? finding.line - last : 0;
}

}  // namespace

std::optional<DraftedFile> read_drafted(const workspace::Workspace& workspace,
                                        const std::vector<changes::Change>& waiting,
                                        const std::string& path) {
  try {
    const sandbox::Place place =
        place_after_renames(waiting, workspace.jail().resolve(path, sandbox::Intent::read));
    const auto bytes = drafted_bytes(workspace, waiting, place);
    if (!bytes) return std::nullopt;
    return DraftedFile{place, decode_text(*bytes)};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<tools::Finding> open_findings(workspace::Workspace& workspace,
                                          const conversation::Conversation& conversation) {
  std::vector<tools::Finding> reported = conversation.read(&conversation::History::findings);
  if (reported.empty()) return {};
  const auto closed = conversation.read(&conversation::History::closed_findings);
  const std::vector<changes::Change> waiting = workspace.changes();
  std::vector<tools::Finding> open;
  for (tools::Finding& finding : reported) {
    const auto file = read_drafted(workspace, waiting, finding.path);
    if (!file) continue;
    const auto closes_it = [&](const FindingClosed& closing) {
      return closing.number == finding.number &&
             find_anchor(closing.fix, file->text).has_value() != closing.is_removal;
    };
    // A finding of an older session has no anchor.
    finding.anchor.span = {finding.line, finding.end_line};
    const auto span = find_anchor(finding.anchor, file->text);
    if (!span || std::ranges::any_of(closed, closes_it)) continue;
    finding.path = workspace.jail().display(file->place);
    finding.line = span->first;
    finding.end_line = span->last;
    open.push_back(std::move(finding));
  }
  return open;
}

void close_fixed_findings(conversation::Conversation& conversation,
                          const std::vector<tools::Finding>& findings, std::string_view before,
                          std::string_view after) {
  std::map<size_t, std::pair<size_t, changes::Hunk>> nearest_edits;
  for (const changes::Hunk& edit : changes::diff_lines(before, after, 0)) {
    const auto distance_to = [&](const tools::Finding& each) { return lines_apart(each, edit); };
    const tools::Finding& finding = *std::ranges::min_element(findings, {}, distance_to);
    const auto known = nearest_edits.find(finding.number);
    if (known == nearest_edits.end() || distance_to(finding) < known->second.first)
      nearest_edits[finding.number] = {distance_to(finding), edit};
  }
  for (const auto& [number, nearest] : nearest_edits) {
    const changes::Hunk& edit = nearest.second;
    const bool is_removal = edit.new_count == 0;
    LineAnchor fix =
        is_removal ? anchor_at(before, {edit.old_offset + 1, edit.old_offset + edit.old_count})
                   : anchor_at(after, {edit.new_offset + 1, edit.new_offset + edit.new_count});
    conversation.add(FindingClosed{number, std::move(fix), is_removal});
  }
}

}  // namespace galley::review
