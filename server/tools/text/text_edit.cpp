#include "tools/text/text_edit.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "changes/diff/hunks.hpp"
#include "galley/sandbox/error.hpp"
#include "secrets/masks.hpp"
#include "tools/text/long_lines.hpp"
#include "tools/text/look_alikes.hpp"
#include "tools/text/text_match.hpp"

namespace galley::tools {
namespace {

constexpr size_t listed_lines_limit = 20;

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

std::string_view usual_ending(std::string_view content) {
  return occurrences(content, "\r\n") * 2 > occurrences(content, "\n") ? "\r\n" : "\n";
}

/// The ending of the line that holds `offset`, or of the one before if that has none.
std::string_view ending_at(std::string_view content, size_t offset) {
  size_t newline = content.find('\n', offset);
  if (newline == std::string_view::npos) newline = content.rfind('\n');
  return newline != std::string_view::npos && content.substr(0, newline).ends_with('\r') ? "\r\n"
                                                                                         : "\n";
}

/// `shown` in place of `original`: lines that are the same keep their bytes, and new ones get
/// `ending`.
std::string restyle(std::string_view original, const std::string& shown, std::string_view ending) {
  std::vector<changes::Hunk> hunks = changes::diff_lines(as_shown(original), shown, 0);
  const bool is_utf8 = to_utf8(original) == original;
  for (changes::Hunk& hunk : hunks) {
    for (changes::HunkLine& line : hunk.lines) {
      if (line.origin != '+') continue;
      if (!is_utf8 && line.text.find(replacement_character) != std::string::npos) {
        throw Error(
            "The file is not UTF-8, and this would destroy a byte that is shown as {}. "
            "Replace only a part of the line that leaves it out, with a command if need be.",
            replacement_character);
      }
      if (line.text.ends_with('\n')) line.text.replace(line.text.size() - 1, 1, ending);
    }
  }
  return changes::apply_hunks(original, hunks, std::vector<bool>(hunks.size(), true));
}

size_t line_at(std::string_view content, size_t offset) {
  return occurrences(content.substr(0, offset), "\n") + 1;
}

/// An edit of a part of a mask would break it, and so lose the secret that it stands for.
std::vector<Match> keeping_masks_whole(std::string_view content, std::vector<Match> matches) {
  const std::vector<std::string_view> masks = secrets::masks_in(content);
  const auto splits_a_mask = [&](size_t offset) {
    const char* place = content.data() + offset;
    const auto next = std::ranges::lower_bound(masks, place, {},
                                               [](std::string_view mask) { return mask.data(); });
    return next != masks.begin() && place < std::prev(next)->data() + std::prev(next)->size();
  };
  std::erase_if(matches, [&](const Match& match) {
    return splits_a_mask(match.offset) || splits_a_mask(match.offset + match.size);
  });
  return matches;
}

[[noreturn]] void refuse_ambiguity(std::string_view content, std::span<const Match> matches,
                                   std::string_view ignored) {
  std::vector<size_t> lines;
  for (const Match& match : matches.first(std::min(matches.size(), listed_lines_limit))) {
    lines.push_back(line_at(content, match.offset));
  }
  throw Error("Nothing changed: old_text occurs {} times{}, at lines {}{}. {}", matches.size(),
              ignored.empty() ? "" : fmt::format(" if {} is ignored", ignored),
              fmt::join(lines, ", "), matches.size() > lines.size() ? " and more" : "",
              !ignored.empty() ? "Copy it exactly, with more lines around it."
                               : "Add lines around it to make it unique, or set replace_all.");
}

EditedText apply_matches(std::string_view content, const std::vector<Match>& matches,
                         const std::string& new_text) {
  EditedText result{.line = line_at(content, matches.front().offset)};
  size_t copied = 0;
  for (const auto& [offset, size] : matches) {
    if (offset < copied) continue;
    result.content += content.substr(copied, offset - copied);
    result.content += restyle(content.substr(offset, size), new_text, ending_at(content, offset));
    copied = offset + size;
    ++result.replacements;
  }
  result.content += content.substr(copied);
  return result;
}

/// Looks for a cut line in `text`, which is called `argument`.
void require_no_cut_line(std::string_view content, std::string_view text,
                         std::string_view argument) {
  const auto cut = find_cut_copy(content, text);
  if (!cut) return;
  throw Error(
      "Nothing changed: line {} is longer than file_read shows, and {} has it only as far as the "
      "cut. Replace only a part of that line, without the {}, with a command if need be. {}",
      cut->line, argument, cut_marker, cut->advice());
}

[[noreturn]] void refuse_miss(std::string_view content, std::string_view old_text) {
  require_no_cut_line(content, old_text, "old_text");
  throw Error("Nothing changed: old_text is not in the file. {}", nearest_text(content, old_text));
}

EditedText replace_look_alike(std::string_view content, const std::string& old_text,
                              const std::string& new_text) {
  const std::vector<Match> matches =
      keeping_masks_whole(content, find_with_look_alikes(content, old_text));
  if (matches.empty()) refuse_miss(content, old_text);
  const std::string found = as_shown(content.substr(matches.front().offset, matches.front().size));
  const std::string in_file = list_look_alikes(found, old_text);
  const std::string ignored =
      in_file.empty() ? "the form of quotes, dashes and spaces" : "the file's use of " + in_file;
  if (matches.size() > 1) refuse_ambiguity(content, matches, ignored);
  const auto kept = keep_look_alikes(new_text, old_text, found);
  if (!kept) refuse_miss(content, old_text);
  if (*kept == found && !in_file.empty())
    throw Error("Nothing changed: the file has {}. To replace that, copy it into old_text.",
                in_file);
  EditedText result = apply_matches(content, matches, *kept);
  result.ignored = ignored;
  return result;
}

EditedText replace_loosely(std::string_view content, const std::string& old_text,
                           std::string new_text) {
  const std::vector<Match> matches = find_lines(content, old_text);
  if (matches.empty()) return replace_look_alike(content, old_text, new_text);
  if (matches.size() > 1) refuse_ambiguity(content, matches, "whitespace");
  const std::string found = as_shown(content.substr(matches.front().offset, matches.front().size));
  // The file's last line may lack the newline that both texts end in.
  if (old_text.ends_with('\n') && new_text.ends_with('\n') && !found.ends_with('\n'))
    new_text.pop_back();
  const auto indented = reindent(new_text, old_text, found);
  if (!indented) {
    throw Error("Nothing changed: old_text is indented differently from the file, which has:\n{}",
                shorten(found, 2000));
  }
  EditedText result = apply_matches(content, matches, *indented);
  result.ignored = "whitespace";
  return result;
}

EditedText replace_in_body(std::string_view body, std::string_view old_text,
                           const std::string& new_text, bool replace_all) {
  // "All" means all that the model sees, whichever endings they have.
  std::vector<Match> matches =
      replace_all ? std::vector<Match>() : keeping_masks_whole(body, find_exactly(body, old_text));
  if (matches.empty())
    matches = keeping_masks_whole(body, find_with_any_endings(body, as_shown(old_text)));
  if (matches.empty()) return replace_loosely(body, as_shown(old_text), new_text);
  if (matches.size() > 1 && !replace_all) refuse_ambiguity(body, matches, "");
  return apply_matches(body, matches, new_text);
}

std::string bom_of(std::string_view content) {
  return std::string(content.starts_with(byte_order_mark) ? byte_order_mark : "");
}

}  // namespace

std::string as_shown(std::string_view text) {
  // Every CR before an LF goes, so that text which is already as shown stays the same.
  std::string shown;
  shown.reserve(text.size());
  for (const char byte : text) {
    while (byte == '\n' && shown.ends_with('\r')) {
      shown.pop_back();
    }
    shown += byte;
  }
  return to_utf8(shown);
}

EditedText replace_text(std::string_view content, std::string_view old_text,
                        std::string_view new_text, bool replace_all) {
  if (without_bom(old_text).empty())
    throw Error("old_text is empty. Use file_write to create a file.");
  EditedText result = replace_in_body(without_bom(content), without_bom(old_text),
                                      as_shown(without_bom(new_text)), replace_all);
  result.content.insert(0, bom_of(content));
  if (result.content == content)
    throw Error("Nothing changed: new_text is what the file already has.");
  // An edit keeps the rest of a line, so only the marker can be copied by mistake.
  if (occurrences(new_text, cut_marker) > occurrences(old_text, cut_marker))
    require_no_cut_line(without_bom(content), new_text, "new_text");
  return result;
}

std::string rewrite_text(std::string_view content, std::string_view new_text) {
  const std::string_view body = without_bom(content);
  const std::string bom = bom_of(content.starts_with(byte_order_mark) ? content : new_text);
  // Without a line ending to go by, the model's own are kept.
  const std::string_view ending =
      usual_ending(body.find('\n') != std::string_view::npos ? body : new_text);
  require_no_cut_line(body, without_bom(new_text), "your text");
  return bom + restyle(body, as_shown(without_bom(new_text)), ending);
}

}  // namespace galley::tools
