#include "acp/extension/placements.hpp"

#include <algorithm>

#include "acp/extension/change_views.hpp"
#include "base/text.hpp"
#include "changes/diff/line_map.hpp"
#include "galley/sandbox/roots.hpp"
#include "review/edited_proposals.hpp"

namespace galley::acp {
namespace {

/// An editor sends no BOM, and may have made a file's line endings alike.
std::string as_in_editor(std::string_view text) {
  return with_plain_endings(without_bom(text));
}

std::string saved_text_at(const sandbox::Place& place, const review::Review& review) {
  const sandbox::Layer& layer = review.paths().layers().at(place.layer);
  if (layer.is_missing) return "";
  const sandbox::ReadOnlyTree real(layer.path);
  if (real.stat(place.path).kind != sandbox::Kind::file) return "";
  return decode_text(real.open_file(place.path).read(changes::text_limit));
}

std::optional<size_t> hunk_at_line(const std::vector<changes::Hunk>& hunks, size_t line) {
  for (size_t position = 0; position < hunks.size(); ++position) {
    const changes::LineRange added = changes::part_of(hunks[position]).after;
    if (line > added.offset && line <= added.offset + std::max<size_t>(added.count, 1))
      return position;
  }
  return std::nullopt;
}

extension::Note place_note(const conversation::ReviewNote& note,
                           const std::vector<changes::Change>& waiting,
                           const review::LocalReview& review) {
  const sandbox::PathNames& paths = review.paths();
  const auto place = sandbox::locate(paths.layers(), note.path);
  extension::Note placed{
      .id = note.id,
      .text = note.text,
      .path = note.path,
      .name = visible_line(place ? short_names_for(*place, paths).display(*place) : note.path)};
  const auto change = std::ranges::find_if(
      waiting, [&](const changes::Change& each) { return place == each.shown_place(); });
  if (change != waiting.end()) placed.change_id = id_of(*change);
  if (note.anchor.span.first == 0) return placed;
  const bool has_text = change != waiting.end() && text_of(*change, review.blobs());
  const std::string text = has_text ? review::shown_proposal(*change, review.blobs())
                                    : (place ? saved_text_at(*place, review) : "");
  const auto span = find_anchor(note.anchor, text);
  // The lines of a rejected hunk are gone, and its note stays where they were.
  const size_t last_line = std::max<size_t>(split_lines(text).size(), 1);
  const size_t line = span ? span->first : note.anchor.span.first;
  placed.line = std::min(line, last_line);
  if (span && has_text && note.reversal == 0)
    placed.hunk = hunk_at_line(changes::hunks_of(review.blobs(), *change), line);
  return placed;
}

}  // namespace

extension::Signs signs_of(const changes::Change& change, const review::Review& review,
                          const std::optional<std::string>& text) {
  extension::Signs placed{review::shown_revision(change)};
  const changes::Blobs& blobs = review.blobs();
  const auto file = change.as_one_file();
  if (!file || !file->before.is_file() || !file->after.is_file() || !text_of(change, blobs))
    return placed;
  const changes::TextPair texts(blobs.read_text(file->before), blobs.read_text(file->after));
  const std::vector<changes::Hunk> users_edits = changes::diff_lines(
      as_in_editor(texts.before()),
      as_in_editor(text ? *text : saved_text_at(change.files.front().place, review)), 0);
  const bool is_decided_by_hunks = !changes::hunks_of(blobs, change).empty();
  for (const changes::Hunk& hunk : changes::diff_lines(texts.before(), texts.after())) {
    const changes::Part part = changes::part_of(hunk);
    const auto [range, is_touched] = changes::move_range(part.before, users_edits);
    placed.signs.push_back(
        {.hunk = is_decided_by_hunks ? std::optional(placed.signs.size()) : std::nullopt,
         .start = range.offset + 1,
         .lines = range.count,
         .text = std::string(without_bom(texts.proposed_by(part))),
         .new_start = part.after.offset + 1,
         .overlaps = is_touched});
  }
  return placed;
}

std::vector<extension::Note> place_notes(const std::vector<conversation::UnsentNote>& notes,
                                         review::LocalReview& review) {
  if (notes.empty()) return {};
  const std::vector<changes::Change> waiting = review.changes_with_unsaved();
  std::vector<extension::Note> placed;
  placed.reserve(notes.size());
  for (const conversation::UnsentNote& unsent : notes) {
    placed.push_back(place_note(unsent.note, waiting, review));
  }
  return placed;
}

}  // namespace galley::acp
