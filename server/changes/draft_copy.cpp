// The part of `Draft` that takes over another draft's changes, for a fork with a draft of its own.
#include <algorithm>

#include "changes/draft.hpp"
#include "changes/output/output_copy.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::changes {
namespace {

void copy_blobs(const Blobs& source, const Blobs& target, const Record& record) {
  for (const Version& version :
       {record.base, record.proposed, record.beneath_buffer.value_or(Version()),
        record.with_unsaved_lines.value_or(Version())}) {
    if (!version.blob.empty()) target.capture(source.folder(), version.blob);
  }
}

void copy_reviewed_path(const Draft& source, const Place& from, const Tree& view) {
  const Version& proposed = source.entries().at(from).proposed;
  if (!proposed.is_folder() && view.stat(from.path).kind == Kind::folder)
    view.remove_all(from.path);
  put_in_view(source.blobs(), view, from.path, proposed);
  const sandbox::Stat shown = source.backend().view(from.layer).stat(from.path);
  if (proposed.is_file() && shown.kind == Kind::file) view.set_modified(from.path, shown.modified);
}

/// Returns the changed entries of the layers that both drafts have, by their places in `source`.
std::map<Place, Record> records_to_copy(const Draft& source,
                                        const std::map<size_t, size_t>& layers) {
  std::map<Place, Record> records;
  for (const auto& [place, entry] : source.entries()) {
    const bool is_needed = entry.is_changed() || entry.beneath_buffer;
    if (is_needed && entry.proposed.is_known() && layers.contains(place.layer))
      records[place] = static_cast<const Record&>(entry);
  }
  return records;
}

std::map<size_t, size_t> matching_layers(const std::vector<sandbox::Layer>& source,
                                         const std::vector<sandbox::Layer>& target) {
  std::map<size_t, size_t> positions;
  for (size_t layer = 0; layer < source.size(); ++layer) {
    const auto same = std::ranges::find(target, source[layer].path, &sandbox::Layer::path);
    if (same != target.end()) positions[layer] = static_cast<size_t>(same - target.begin());
  }
  return positions;
}

}  // namespace

void Draft::copy_from(Draft& source) {
  if (source.is_command_running())
    throw Error("A command is changing the draft. Copy it once that has ended.");
  source.sync();
  const auto layers = matching_layers(source.backend().layers(), backend_->layers());
  const std::map<Place, Record> records = records_to_copy(source, layers);
  if (records.empty()) return;
  if (!backend_->is_prepared()) {
    backend_->prepare({});
    sync();
  }
  in_writing_order(records, [&](const Place& from, const Record& record) {
    const Place place{layers.at(from.layer), from.path};
    copy_blobs(source.blobs(), blobs(), record);
    make_changeable(*backend_, place);
    if (record.role == Role::output) {
      copy_output(
          source.backend().view(from.layer), backend_->view(place.layer),
          changed_paths_of_output(source.tracker(), source.backend(), from),
          [&](const std::string& path) { make_changeable(*backend_, {place.layer, path}); });
    } else {
      copy_reviewed_path(source, from, backend_->view(place.layer));
    }
    tracker_->adopt(place, record);
  });
  sync();
}

}  // namespace galley::changes
