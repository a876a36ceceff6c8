// The part of `Draft` that follows the editor's unsaved buffers.
#include <fmt/core.h>

#include "changes/diff/line_map.hpp"
#include "changes/diff/merge.hpp"
#include "changes/draft.hpp"

namespace galley::changes {
namespace {

/// `carry_edits` for versions. An `after` that is no text file is returned as it is.
Version with_edits_carried(const Blobs& blobs, const Version& before, const Version& after,
                           const Version& target) {
  if (before == after) return target;
  const Encoding encoding = blobs.encoding_of(after);
  if (!after.is_file() || encoding == Encoding::binary) return after;
  std::string text =
      carry_edits(blobs.read_text(before), blobs.read_text(after), blobs.read_text(target));
  return blobs.keep(encode_text(std::move(text), encoding), after.mode);
}

}  // namespace

void Draft::set_buffers(std::vector<Buffer> listed) {
  storage_.lander().buffers().set(std::move(listed));
  remember_buffers();
  follow_discarded_buffers();
}

void Draft::remember_buffers() {
  for (const Place& place : tracker_->index().based_on_buffers) {
    const std::optional<Version>& saved = entries().at(place).beneath_buffer;
    if (const auto text = saved ? buffers().version_at(place, *saved) : std::nullopt)
      tracker_->note_buffer(place, *text);
  }
}

void Draft::follow_discarded_buffers() {
  // A sync would list a running command's half-written files as changes.
  if (buffers().generation() == 0 || is_command_running()) return;
  const auto without_their_buffer = [this] {
    std::vector<Place> places = tracker_->index().based_on_buffers;
    std::erase_if(places, [this](const Place& place) { return buffers().has(place); });
    return places;
  };
  if (without_their_buffer().empty()) return;
  // This settles those that have been saved, so the rest have been discarded.
  sync();
  const std::vector<Place> discarded = without_their_buffer();
  for (const Place& place : discarded) {
    follow_discarded_buffer(place);
  }
  if (!discarded.empty()) sync();
}

void Draft::follow_discarded_buffer(const Place& place) {
  const Entry entry = entries().at(place);
  const Version& saved = entry.real.version;
  // The file has changed on disk, and that has yet to be merged.
  if (entry.beneath_buffer != saved) return;
  const auto without_unsaved = [&](const Version& version) {
    const auto& typed = entry.with_unsaved_lines;
    return typed ? with_edits_carried(blobs(), *typed, version, saved) : version;
  };
  tracker_->base_on_disk([&](const Place& other) { return other == place; });
  tracker_->note_unsaved_lines(place, std::nullopt);
  tracker_->propose(place, saved, without_unsaved(entry.proposed));
  if (!entries().at(place).is_changed()) return;
  tracker_->require_answer(place);
  const std::string name = notice_name(*backend_, place);
  notices().add(store::Reader::model,
                fmt::format("The user has discarded their unsaved text of {}. Your change to it "
                            "waits for their review. Read it again before you rely on it.",
                            name));
  if (without_unsaved(entry.base) == saved) return;
  notices().add(store::Reader::user,
                fmt::format("{} was not saved, so what had landed in it waits again.", name));
}

/// `old_base` may hold changes that have landed in the buffer, which are not the user's typing.
void Draft::take_in_buffer(const Place& place, const Version& old_base, const Version& buffer) {
  const Entry& entry = entries().at(place);
  const Version& saved = entry.real.version;
  const Version earlier = entry.beneath_buffer ? entry.with_unsaved_lines.value_or(saved) : saved;
  tracker_->note_unsaved_lines(place, with_edits_carried(blobs(), old_base, buffer, earlier));
  tracker_->base_on_buffer(place, buffer);
}

std::vector<Change> Draft::changes_with_unsaved() const {
  std::vector<Change> listed = changes();
  for (Change& change : listed) {
    if (!change.needs_review() || change.kind == ChangeKind::git) continue;
    for (const FileChange& file : change.files) {
      if (buffers().has(file.place)) mark_unsaved(change, file);
    }
  }
  return listed;
}

/// The test is the one that a landing makes.
void Draft::mark_unsaved(Change& change, const FileChange& file) const {
  const auto buffer = buffers().version_at(file.place, entries().at(file.place).real.version);
  if (!buffer) return;
  change.has_unsaved_edits = true;
  if (change.conflict) return;
  const auto merged = merge(blobs(), file.before, file.after, *buffer);
  if (merged && buffers().can_hold(file.place, *buffer, *merged)) return;
  const bool overlaps = !merged && file.after.is_file();
  change.conflict = {overlaps ? "your unsaved edits change the same part" : unsaved_edits_obstacle,
                     *buffer, true};
}

}  // namespace galley::changes
