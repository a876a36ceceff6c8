#include "changes/tracking/torn_files.hpp"

namespace galley::changes {
namespace {

/// Whether `found` looks like an interrupted write of `recorded`.
bool is_cut_short(const Blobs& blobs, const Version& recorded, const Version& found) {
  if (!recorded.is_file() || !found.is_file() || found.size > recorded.size ||
      found.blob == recorded.blob)
    return false;
  if (found.size > text_limit || blobs.folder().stat(recorded.blob).size != recorded.size)
    return true;
  std::string text = blobs.read(found);
  text.erase(text.find_last_not_of('\0') + 1);
  return blobs.folder().open_file(recorded.blob).read(text.size()) == text;
}

}  // namespace

void remove_torn_blobs(const Blobs& blobs, const Entries& entries) {
  for (const auto& [place, entry] : entries) {
    for (const Version* version : {&entry.base, &entry.proposed}) {
      if (version->blob.empty() || blobs.folder().stat(version->blob).kind != Kind::file) continue;
      if (blobs.capture(blobs.folder(), version->blob).blob != version->blob)
        blobs.folder().remove(version->blob);
    }
  }
}

void mark_torn_files(const Blobs& blobs, const Entries& stored, bool has_restarted,
                     Entries& entries) {
  for (auto& [place, entry] : entries) {
    if (entry.role == Role::output || !entry.is_changed()) continue;
    const auto old = stored.find(place);
    const Version recorded = old != stored.end() ? old->second.proposed : Version();
    if (entry.proposed.is_file() && entry.proposed.blob != recorded.blob)
      entry.torn = entry.torn || has_restarted || is_cut_short(blobs, recorded, entry.proposed);
    // Without its base, a change cannot be merged or shown.
    const bool has_base =
        entry.base.blob.empty() || blobs.folder().stat(entry.base.blob).size == entry.base.size;
    entry.raced = entry.raced || !has_base;
  }
}

}  // namespace galley::changes
