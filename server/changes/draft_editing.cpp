// The part of `Draft` through which the file tools and the user edit one file's text.
#include <map>
#include <ranges>

#include "base/text.hpp"
#include "changes/diff/merge.hpp"
#include "changes/draft.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

std::optional<Draft::Unsaved> Draft::unsaved_at(const Place& place) const {
  if (!buffers().has(place)) return std::nullopt;
  const Version saved = blobs().capture(backend_->real(place.layer), place.path);
  const auto buffer = buffers().version_at(place, saved);
  if (!buffer) return std::nullopt;
  const auto entry = tracker_->entries().find(place);
  const Version in_view = blobs().capture(backend_->view(place.layer), place.path);
  const auto merged = merge(
      blobs(), entry != tracker_->entries().end() ? entry->second.base : saved, in_view, *buffer);
  if (!merged || !merged->is_file() || blobs().encoding_of(*merged) == Encoding::binary)
    return std::nullopt;
  return Unsaved{*buffer, in_view, *merged};
}

std::optional<std::string> Draft::read_unsaved(const Place& place) const {
  const auto unsaved = unsaved_at(place);
  return unsaved ? std::optional(blobs().read(unsaved->merged)) : std::nullopt;
}

std::optional<std::string> Draft::read_for_redo(const Place& place) const {
  const auto found = entries().find(place);
  if (found == entries().end() || found->second.role != Role::ordinary ||
      !found->second.is_in_conflict())
    return std::nullopt;
  const Entry& entry = found->second;
  const Version& current = entry.current();
  const Encoding encoding = blobs().encoding_of(current);
  if (!current.is_file() || encoding == Encoding::binary || entry.proposed.is_folder())
    return std::nullopt;
  const auto is_alike = [&](const Version& version) {
    return version.is_file() && blobs().encoding_of(version) == encoding;
  };
  if (entry.raced || entry.torn || !is_alike(entry.base) || !is_alike(entry.proposed))
    return blobs().read(current);
  return encode_text(
      merge_preferring_current(blobs().read_text(entry.base), blobs().read_text(entry.proposed),
                               blobs().read_text(current)),
      encoding);
}

std::optional<RedoOffer> Draft::offer_redo(const Place& place) const {
  const std::optional<std::string> text = read_for_redo(place);
  if (!text) return std::nullopt;
  const Entry& entry = entries().at(place);
  if (!entry.proposed.is_file() ||
      blobs().encoding_of(entry.proposed) != blobs().encoding_of(entry.current()))
    return std::nullopt;
  return RedoOffer{entry.proposed, entry.current(), blobs().keep(*text, entry.proposed.mode)};
}

void Draft::adopt_redo(const Place& place, const RedoOffer& offer) {
  const std::optional<RedoOffer> latest = offer_redo(place);
  if (!latest || latest->current != offer.current || latest->proposed == offer.proposed) return;
  const std::string before = blobs().read_text(offer.proposed);
  const std::string for_redo = blobs().read_text(offer.for_redo);
  const std::string after = blobs().read_text(latest->proposed);
  // An edit elsewhere in the file must not make the lines that conflict disappear.
  const TextMerge merged = merge_text(before, for_redo, after);
  if (merged.is_clean && merged.text != after) return;
  const std::string text = encode_text(merge_preferring_current(before, for_redo, after),
                                       blobs().encoding_of(offer.current));
  if (tracker_->has_changed_since_sync(place)) return;
  tracker_->reopen(place, offer.current, blobs().keep(text, latest->proposed.mode));
  sync();
}

void Draft::write_file(const Place& place, std::string_view content,
                       std::optional<mode_t> new_mode) {
  if (read_for_redo(place)) {
    const Entry& entry = entries().at(place);
    tracker_->resolve(
        place,
        blobs().keep(content, (entry.proposed.is_file() ? entry.proposed : entry.current()).mode));
    tracker_->pin(place, false);
    return;
  }
  make_changeable(*backend_, place);
  const Tree& view = backend_->view(place.layer);
  const sandbox::Stat old = view.stat(place.path);
  const mode_t mode =
      old.kind == Kind::file ? old.mode : new_mode.value_or(sandbox::with_umask(0666));
  const Version written = blobs().keep(content, mode);
  // The user's unsaved edits stay out of the draft, unless this one builds on them.
  const auto unsaved = unsaved_at(place);
  const auto alone = unsaved ? merge(blobs(), unsaved->merged, written, unsaved->in_view) : written;
  put_in_view(blobs(), view, place.path, alone.value_or(written));
  tracker_->pin(place, false);
  if (unsaved && !alone) take_in_buffer(place, Version(entries().at(place).base), unsaved->buffer);
}

void Draft::remove_file(const Place& place) {
  if (read_for_redo(place)) {
    tracker_->resolve(place, {});
  } else {
    make_changeable(*backend_, place);
    put_in_view(blobs(), backend_->view(place.layer), place.path, {});
  }
  tracker_->pin(place, false);
}

void Draft::change_together(const std::vector<Place>& places, const std::function<void()>& work) {
  std::map<Place, Version> in_view;
  std::map<Place, Version> bases;
  for (Place place : places) {
    const Tree& view = backend_->view(place.layer);
    const auto entry = entries().find(place);
    if (entry != entries().end() && entry->second.role == Role::ordinary)
      bases[place] = entry->second.base;
    in_view[place] = blobs().capture(view, place.path);
    // The folders that a write makes must go again too.
    while (!place.path.empty() && view.stat(place.path).kind == Kind::absent) {
      in_view[place] = {};
      place.path = std::string(sandbox::parent_of(place.path));
    }
  }
  try {
    work();
  } catch (const std::exception&) {
    for (const auto& [place, version] : in_view | std::views::reverse) {
      const Tree& view = backend_->view(place.layer);
      if (blobs().capture(view, place.path) != version)
        put_in_view(blobs(), view, place.path, version);
      if (bases.contains(place)) tracker_->propose(place, bases.at(place), version);
    }
    throw;
  }
}

void Draft::amend(const Change& change, std::string_view text) {
  const FileChange& file = change.files.back();
  checkpoints_.on_behalf_of(the_user, entries(), [&] {
    const Version edited =
        blobs().keep(saved_like(blobs().read(file.after), text), file.after.mode);
    // A commit must no more land with lines that the user has edited away than with rejected ones.
    if (edited != file.after && git_changes_->has_version_of(file.place))
      storage_.reversals().add({.batch = random_id()}, {{file.place, {edited, file.after}}});
    tracker_->resolve(file.place, edited);
    if (change.conflict && change.conflict->is_unsaved)
      take_in_buffer(file.place, file.before, change.conflict->current);
    sync();
  });
}

}  // namespace galley::changes
