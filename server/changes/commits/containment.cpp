#include "changes/commits/containment.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace galley::changes {
namespace {

/// Says how often each line occurs, or how much more often than in another text.
using LineTally = std::map<std::string, std::ptrdiff_t>;

/// Git may have converted the line endings.
LineTally added_lines(std::string_view before, std::string_view after) {
  LineTally tally;
  for (const std::string_view line : split_lines(without_bom(after))) {
    ++tally[std::string(without_ending(line))];
  }
  for (const std::string_view line : split_lines(without_bom(before))) {
    --tally[std::string(without_ending(line))];
  }
  std::erase_if(tally, [](const auto& line) { return line.second == 0; });
  return tally;
}

/// A blank line or a lone brace comes and goes with any edit.
bool has_words(const LineTally::value_type& line) {
  return std::ranges::any_of(
      line.first, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter > 127; });
}

bool shares_a_line(LineTally edit, const LineTally& extra) {
  if (std::ranges::any_of(edit, has_words)) std::erase_if(edit, std::not_fn(has_words));
  return std::ranges::any_of(edit, [&](const auto& line) {
    const auto found = extra.find(line.first);
    return found != extra.end() && (found->second > 0) == (line.second > 0);
  });
}

bool is_executable(mode_t mode) {
  return (mode & S_IXUSR) != 0;
}

}  // namespace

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
  if (stored.id == kept.blob || before.blob == after.blob || after.blob.empty()) return false;
  if (stored.id == after.blob || stored.id == before.blob) return stored.id == after.blob;
  if (!S_ISREG(stored.mode)) return false;

  const std::string bytes = repository.run({"cat-file", "blob", stored.id}, "", text_limit);
  const std::string text = decode_text(bytes);
  const auto is_text = [&](const Version& version) {
    return blobs.encoding_of(version) != Encoding::binary;
  };
  // What a filter such as Git LFS has stored cannot be compared, so it may hold anything.
  const bool is_filtered = is_binary(text) || text.starts_with("version https://git-lfs");
  if (is_filtered || !is_text(before) || !is_text(after) || !is_text(kept))
    return kept.blob != after.blob;
  const std::string kept_text = blobs.read_text(kept);
  const LineTally edited = added_lines(blobs.read_text(before), blobs.read_text(after));
  // An edit that only moves lines leaves no trace in a tally.
  if (edited.empty())
    return kept.blob != after.blob && with_plain_endings(text) != with_plain_endings(kept_text);
  return shares_a_line(edited, added_lines(kept_text, text));
}

}  // namespace galley::changes
