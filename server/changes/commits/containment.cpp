#include "changes/commits/containment.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace galley::changes {
namespace {

/// Each line starts with the `+` or `-` of a diff.
using ChangedLines = std::set<std::string>;

/// Git may have converted the line endings.
std::vector<Hunk> plain_diff(std::string_view before, std::string_view after) {
  return diff_lines(with_plain_endings(without_bom(before)), with_plain_endings(without_bom(after)),
                    0);
}

void add_lines_of(const Hunk& hunk, ChangedLines& lines) {
  for (const auto& [origin, text] : hunk.lines) {
    lines.insert(origin + std::string(without_ending(text)));
  }
}

bool has_words(const std::string& line) {
  return std::ranges::any_of(
      line, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter > 127; });
}

/// A blank line or a lone brace comes and goes with any edit, so it counts only if there is no
/// more.
bool shares_a_line(const Hunk& hunk, const ChangedLines& others) {
  ChangedLines lines;
  add_lines_of(hunk, lines);
  if (std::ranges::any_of(lines, has_words)) std::erase_if(lines, std::not_fn(has_words));
  return std::ranges::any_of(lines, [&](const std::string& line) { return others.contains(line); });
}

bool is_executable(mode_t mode) {
  return (mode & S_IXUSR) != 0;
}

std::string text_of(const RepositoryCopy& repository, const StoredFile& stored) {
  return decode_text(repository.run({"cat-file", "blob", stored.id}, "", text_limit));
}

}  // namespace

bool has_same_text(const RepositoryCopy& repository, const Blobs& blobs, const StoredFile& stored,
                   const Version& version) {
  if (stored.id == version.blob) return true;
  if (stored.mode == 0 || version.blob.empty() || version.size > text_limit) return false;
  if (!S_ISREG(stored.mode) && !S_ISLNK(stored.mode)) return false;
  return with_plain_endings(text_of(repository, stored)) ==
         with_plain_endings(decode_text(blobs.read(version)));
}

bool holds_missing_edit(const RepositoryCopy& repository, const Blobs& blobs,
                        const StoredFile& stored, const FileChange& edit, const Version& kept) {
  const auto& [place, before, after] = edit;
  const bool is_stored = stored.mode != 0;
  if (!is_stored || kept.blob.empty())
    return is_stored != !kept.blob.empty() && is_stored == !after.blob.empty();
  const bool changes_mode = before.is_file() && after.is_file() &&
                            is_executable(before.mode) != is_executable(after.mode);
  if (changes_mode && is_executable(stored.mode) == is_executable(after.mode) &&
      is_executable(kept.mode) != is_executable(after.mode))
    return true;
  if (stored.id == kept.blob || before.blob == after.blob) return false;
  if (stored.id == after.blob || stored.id == before.blob) return stored.id == after.blob;
  // A deletion, as by a rename, has hidden every edit that came before it.
  if (after.blob.empty()) return !has_same_text(repository, blobs, stored, kept);
  if (!S_ISREG(stored.mode)) return false;

  const std::string text = text_of(repository, stored);
  const auto is_text = [&](const Version& version) {
    return blobs.encoding_of(version) != Encoding::binary;
  };
  // What a filter such as Git LFS has stored cannot be compared, so it may hold anything.
  const bool is_filtered = is_binary(text) || text.starts_with("version https://git-lfs");
  if (is_filtered || !is_text(before) || !is_text(after) || !is_text(kept))
    return kept.blob != after.blob;
  ChangedLines extra;
  for (const Hunk& hunk : plain_diff(blobs.read_text(kept), text)) {
    add_lines_of(hunk, extra);
  }
  return std::ranges::any_of(plain_diff(blobs.read_text(before), blobs.read_text(after)),
                             [&](const Hunk& hunk) { return shares_a_line(hunk, extra); });
}

}  // namespace galley::changes
