#include "changes/diff/hunks.hpp"

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "changes/diff/abridgement.hpp"
#include "changes/diff/libgit2.hpp"

namespace galley::changes {
namespace {

/// libgit2 takes a null pointer for a missing file.
const char* bytes_of(std::string_view text) {
  return text.empty() ? "" : text.data();
}

GitPointer<git_patch> make_patch(std::string_view before, std::string_view after, unsigned flags,
                                 unsigned context) {
  start_libgit2();
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = flags;
  options.context_lines = context;
  git_patch* patch = nullptr;
  check_git(git_patch_from_buffers(&patch, bytes_of(before), before.size(), "file", bytes_of(after),
                                   after.size(), "file", &options));
  return {patch, git_patch_free};
}

/// A unified diff names the line before an empty range, and the first line of any other.
size_t offset_of(int start, int count) {
  return static_cast<size_t>(count == 0 ? start : start - 1);
}

Hunk read_hunk(git_patch* patch, size_t index) {
  const git_diff_hunk* range = nullptr;
  size_t line_count = 0;
  check_git(git_patch_get_hunk(&range, &line_count, patch, index));
  Hunk hunk{.old_offset = offset_of(range->old_start, range->old_lines),
            .new_offset = offset_of(range->new_start, range->new_lines),
            .old_count = static_cast<size_t>(range->old_lines),
            .new_count = static_cast<size_t>(range->new_lines),
            .header = std::string(trim({range->header, range->header_len}))};
  for (size_t position = 0; position < line_count; ++position) {
    const git_diff_line* line = nullptr;
    check_git(git_patch_get_line_in_hunk(&line, patch, index, position));
    if (line->origin == ' ' || line->origin == '-' || line->origin == '+') {
      hunk.lines.push_back({line->origin, std::string(line->content, line->content_len)});
    }
  }
  return hunk;
}

git_merge_file_input merge_input(std::string_view text) {
  git_merge_file_input input = GIT_MERGE_FILE_INPUT_INIT;
  input.ptr = bytes_of(text);
  input.size = text.size();
  return input;
}

std::vector<Hunk> diff_whole(std::string_view before, std::string_view after, unsigned context,
                             unsigned flags) {
  const auto patch = make_patch(before, after, GIT_DIFF_FORCE_TEXT | flags, context);
  std::vector<Hunk> hunks;
  while (hunks.size() < git_patch_num_hunks(patch.get())) {
    hunks.push_back(read_hunk(patch.get(), hunks.size()));
  }
  return hunks;
}

/// Diffs the first text with another, both shortened. Unset if that does not hold for the whole.
std::optional<std::vector<Hunk>> diff_abridged(const Abridgement& texts, size_t side,
                                               unsigned context, unsigned flags) {
  if (texts.is_empty()) return std::nullopt;
  std::vector<Hunk> hunks = diff_whole(texts.text(0), texts.text(side), context, flags);
  if (!texts.allows(side, hunks)) return std::nullopt;
  return hunks;
}

std::string header_range(size_t offset, size_t count) {
  if (count == 1) return std::to_string(offset + 1);
  return fmt::format("{},{}", count == 0 ? offset : offset + 1, count);
}

void move_down(Hunk& hunk, size_t lines) {
  hunk.old_offset += lines;
  hunk.new_offset += lines;
  hunk.header = fmt::format("@@ -{} +{}{}", header_range(hunk.old_offset, hunk.old_count),
                            header_range(hunk.new_offset, hunk.new_count),
                            hunk.header.substr(hunk.header.find(" @@")));
}

TextMerge merge_whole(std::string_view base, std::string_view proposed, std::string_view current,
                      git_merge_file_favor_t favor = GIT_MERGE_FILE_FAVOR_NORMAL) {
  start_libgit2();
  git_merge_file_options options = GIT_MERGE_FILE_OPTIONS_INIT;
  options.favor = favor;
  options.our_label = "your file";
  options.their_label = "the draft";
  const git_merge_file_input ancestor = merge_input(base);
  const git_merge_file_input ours = merge_input(current);
  const git_merge_file_input theirs = merge_input(proposed);
  git_merge_file_result result{};
  const GitPointer<git_merge_file_result> owner(&result, git_merge_file_result_free);
  check_git(git_merge_file(&result, &ancestor, &ours, &theirs, &options));
  return {std::string(result.ptr, result.ptr + result.len), result.automergeable != 0};
}

std::optional<TextMerge> merge_abridged(const Abridgement& texts) {
  // A merge compares without the indent heuristic.
  if (!diff_abridged(texts, 1, 0, 0) || !diff_abridged(texts, 2, 0, 0)) return std::nullopt;
  const std::string marker = fmt::format("{}{}\n", random_id(), random_id());
  const TextMerge merged =
      merge_whole(texts.text(0, marker), texts.text(1, marker), texts.text(2, marker));
  auto text = texts.restore(merged.text, marker);
  if (!text) return std::nullopt;
  return TextMerge{*std::move(text), merged.is_clean};
}

}  // namespace

std::vector<Hunk> diff_lines(std::string_view before, std::string_view after, unsigned context) {
  const Abridgement texts({before, after});
  auto hunks = diff_abridged(texts, 1, context, GIT_DIFF_INDENT_HEURISTIC);
  if (!hunks) return diff_whole(before, after, context, GIT_DIFF_INDENT_HEURISTIC);
  for (Hunk& hunk : *hunks) {
    move_down(hunk, texts.lines_removed_before(hunk.old_offset));
  }
  return *std::move(hunks);
}

LineCounts count_lines(const std::vector<Hunk>& hunks) {
  LineCounts counts;
  for (const Hunk& hunk : hunks) {
    for (const HunkLine& line : hunk.lines) {
      if (line.origin == '+') ++counts.added;
      if (line.origin == '-') ++counts.removed;
    }
  }
  return counts;
}

void recount(Hunk& hunk) {
  const auto count_without = [&](char origin) {
    return hunk.lines.size() -
           static_cast<size_t>(std::ranges::count(hunk.lines, origin, &HunkLine::origin));
  };
  hunk.old_count = count_without('+');
  hunk.new_count = count_without('-');
  hunk.header = fmt::format("@@ -{} +{} @@", header_range(hunk.old_offset, hunk.old_count),
                            header_range(hunk.new_offset, hunk.new_count));
}

std::string apply_hunks(std::string_view before, const std::vector<Hunk>& hunks,
                        const std::vector<bool>& chosen) {
  std::string result;
  result.reserve(before.size());
  size_t next = 0;
  for (size_t index = 0; index < hunks.size(); ++index) {
    if (!chosen.at(index)) continue;
    const Hunk& hunk = hunks[index];
    const size_t kept = size_of_lines(before, hunk.old_offset - next);
    result += before.substr(0, kept);
    for (const HunkLine& line : hunk.lines) {
      if (line.origin != '-') result += line.text;
    }
    before.remove_prefix(kept + size_of_lines(before.substr(kept), hunk.old_count));
    next = hunk.old_offset + hunk.old_count;
  }
  result += before;
  return result;
}

std::string format_hunk(const Hunk& hunk) {
  std::string text = hunk.header + "\n";
  for (const HunkLine& line : hunk.lines) {
    text += line.origin;
    text += line.text;
    if (!line.text.ends_with('\n')) text += "\n\\ No newline at end of file\n";
  }
  return text;
}

std::string binary_patch(std::string_view before, std::string_view after) {
  const auto patch = make_patch(before, after, GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY, 0);
  git_buf buffer{};
  const GitPointer<git_buf> owner(&buffer, git_buf_dispose);
  check_git(git_patch_to_buf(&buffer, patch.get()));
  const std::string_view text(buffer.ptr, buffer.size);
  return std::string(text.substr(text.find("GIT binary patch")));
}

std::string merge_preferring_current(std::string_view base, std::string_view proposed,
                                     std::string_view current) {
  return merge_whole(base, proposed, current, GIT_MERGE_FILE_FAVOR_OURS).text;
}

TextMerge merge_text(std::string_view base, std::string_view proposed, std::string_view current) {
  if (auto merged = merge_abridged(Abridgement({base, proposed, current})))
    return *std::move(merged);
  return merge_whole(base, proposed, current);
}

}  // namespace galley::changes
