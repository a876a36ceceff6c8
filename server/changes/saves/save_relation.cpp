#include "changes/saves/save_relation.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "base/text.hpp"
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

/// Whether `written` has a line that `after` has and `before` lacks.
bool has_new_line(const std::string& before, const std::string& after, const std::string& written) {
  const auto lines_of = [](const std::string& text) {
    const std::vector<std::string_view> lines = split_lines(text);
    return std::unordered_set<std::string_view>(lines.begin(), lines.end());
  };
  const auto old_lines = lines_of(before);
  const auto saved_lines = lines_of(after);
  return std::ranges::any_of(split_lines(written), [&](std::string_view line) {
    // A blank line or a lone bracket is no sign of anything.
    return trim(line).size() > 3 && saved_lines.contains(line) && !old_lines.contains(line);
  });
}

}  // namespace

bool is_unrelated(const Blobs& blobs, const Version& file, const Version& written) {
  return is_text_file(blobs, file) && is_text_file(blobs, written) && file.size > 0 &&
         !has_new_line("", blobs.read_text(file), blobs.read_text(written));
}

size_t lines_between(const Blobs& blobs, const Version& left, const Version& right) {
  if (left == right && left.is_known()) return 0;
  if (!is_text_file(blobs, left) || !is_text_file(blobs, right))
    return std::numeric_limits<size_t>::max();
  const LineCounts counts =
      count_lines(diff_lines(blobs.read_text(left), blobs.read_text(right), 0));
  return counts.added + counts.removed;
}

SaveRelation relation_to_save(const Blobs& blobs, const Version& before, const Version& after,
                              const Version& written) {
  if (written == after) return SaveRelation::contains;
  if (const auto merged = merge(blobs, before, written, after))
    return merged == written ? SaveRelation::contains : SaveRelation::lacks;
  const bool has_lines = (!before.exists() || is_text_file(blobs, before)) &&
                         is_text_file(blobs, after) && is_text_file(blobs, written);
  if (!has_lines) return SaveRelation::overlaps;
  const std::string old_text = blobs.read_text(before);
  const std::string saved_text = blobs.read_text(after);
  const std::string text = blobs.read_text(written);
  if (keeps_saved_lines(old_text, saved_text, text)) return SaveRelation::contains;
  return has_new_line(old_text, saved_text, text) ? SaveRelation::edits : SaveRelation::overlaps;
}

}  // namespace galley::changes
