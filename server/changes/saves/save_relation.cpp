#include "changes/saves/save_relation.hpp"

#include <algorithm>

#include "changes/diff/hunks.hpp"
#include "changes/diff/merge.hpp"

namespace galley::changes {
namespace {

bool is_text_file(const Blobs& blobs, const Version& version) {
  return version.is_file() && blobs.encoding_of(version) != Encoding::binary;
}

/// A merge conflicts over an edit right beside the save, such as a line appended after the user's.
bool keeps_saved_lines(const std::string& before, const std::string& after,
                       const std::string& written) {
  const std::vector<Hunk> edits = diff_lines(after, written, 0);
  const auto is_kept = [&](const Hunk& saved) {
    const auto removes_some = [&](const Hunk& edit) {
      return edit.old_count > 0 && edit.old_offset < saved.new_offset + saved.new_count &&
             saved.new_offset < edit.old_offset + edit.old_count;
    };
    // A deletion leaves no line by which to tell.
    return saved.new_count > 0 && std::ranges::none_of(edits, removes_some);
  };
  return std::ranges::all_of(diff_lines(before, after, 0), is_kept);
}

}  // namespace

SaveRelation relation_to_save(const Blobs& blobs, const Version& before, const Version& after,
                              const Version& written) {
  if (written == after) return SaveRelation::contains;
  if (const auto merged = merge(blobs, before, written, after))
    return merged == written ? SaveRelation::contains : SaveRelation::lacks;
  const bool has_lines = (!before.exists() || is_text_file(blobs, before)) &&
                         is_text_file(blobs, after) && is_text_file(blobs, written);
  if (has_lines &&
      keeps_saved_lines(blobs.read_text(before), blobs.read_text(after), blobs.read_text(written)))
    return SaveRelation::contains;
  return SaveRelation::overlaps;
}

}  // namespace galley::changes
