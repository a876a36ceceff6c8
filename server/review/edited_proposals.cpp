#include "review/edited_proposals.hpp"

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/change_text.hpp"

namespace galley::review {
namespace {

constexpr std::uint64_t shown_proposals_size_limit = std::uint64_t{64} << 20;
constexpr size_t shown_proposals_limit = 1000;

/// The proposal with the draft's lines wherever it conflicts with the user's file.
std::string proposal_without_markers(const changes::Change& change, const changes::Blobs& blobs) {
  if (!change.conflict || !marked_conflict(change, blobs)) return shown_proposal(change, blobs);
  const auto& [place, before, after] = change.files.front();
  return std::string(without_bom(changes::merge_preferring_current(
      blobs.read_text(before), blobs.read_text(change.conflict->current), blobs.read_text(after))));
}

}  // namespace

std::string shown_revision(const changes::Change& change) {
  if (!change.conflict || change.conflict->current.blob.empty()) return change.revision;
  return change.revision + "-" + change.conflict->current.blob;
}

bool has_revision(const changes::Change& change, std::string_view shown) {
  return shown.substr(0, shown.find('-')) == change.revision;
}

std::string shown_proposal(const changes::Change& change, const changes::Blobs& blobs) {
  const auto marked = marked_conflict(change, blobs);
  return std::string(without_bom(marked ? *marked : blobs.read_text(change.files.back().after)));
}

bool has_conflict_markers(std::string_view text) {
  return std::ranges::any_of(split_lines(text), [](std::string_view line) {
    return without_ending(line) == "<<<<<<< your file" ||
           without_ending(line) == ">>>>>>> the draft";
  });
}

ShownProposals::ShownProposals(const std::string& draft_folder)
    : folder_(sandbox::Tree::create(sandbox::join(draft_folder, "proposals"))) {}

/// A file is named by the hash of its revision, since a client could send a path as one.
void ShownProposals::keep(const std::string& revision, std::string_view text) const {
  const std::string name = changes::hash_of(revision);
  if (folder_.stat(name).kind == sandbox::Kind::file)
    return folder_.set_modified(name, changes::now());
  folder_.write_file(name, [&](const sandbox::Fd& file) { file.write(text); });
  std::vector<sandbox::Child> kept = folder_.children("");
  std::ranges::sort(kept, std::greater(),
                    [](const sandbox::Child& file) { return file.stat.modified; });
  std::uint64_t size = 0;
  for (size_t index = 0; index < kept.size(); ++index) {
    size += kept[index].stat.size;
    if (size > shown_proposals_size_limit || index >= shown_proposals_limit)
      folder_.remove_all(kept[index].name);
  }
}

std::optional<std::string> ShownProposals::find(const std::string& revision) const {
  const std::string name = changes::hash_of(revision);
  if (folder_.stat(name).kind != sandbox::Kind::file) return std::nullopt;
  return folder_.open_file(name).read();
}

std::optional<std::string> merge_edited_proposal(const changes::Change& change,
                                                 const changes::Blobs& blobs, std::string_view base,
                                                 std::string_view edited, bool overwrites) {
  changes::TextMerge merged = changes::merge_text(base, edited, shown_proposal(change, blobs));
  const bool has_new_conflict =
      change.conflict && has_conflict_markers(merged.text) && !has_conflict_markers(edited);
  if (merged.is_clean && !has_new_conflict) return std::move(merged.text);
  if (!overwrites) return std::nullopt;
  return changes::merge_preferring_current(base, proposal_without_markers(change, blobs), edited);
}

}  // namespace galley::review
