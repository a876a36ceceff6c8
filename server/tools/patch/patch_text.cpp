#include "tools/patch/patch_text.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "tools/text/long_lines.hpp"
#include "tools/text/look_alikes.hpp"
#include "tools/text/text_edit.hpp"
#include "tools/text/text_match.hpp"

namespace galley::tools {
namespace {

/// What a comparison of lines ignores. Each ignores more than the one before.
enum class Leniency : std::uint8_t { none, trailing_space, indentation };

/// A hunk, and the lines of the file that it stands for, which count from 0.
struct PlacedHunk {
  const PatchHunk* hunk = nullptr;
  size_t first = 0;
  size_t end = 0;
  Leniency leniency = Leniency::none;
};

/// A hunk of context alone leads to the next one, as an anchor does.
bool is_only_context(const PatchHunk& hunk) {
  return std::ranges::all_of(hunk.lines, [](const PatchLine& line) { return line.origin == ' '; });
}

bool is_same_line(std::string_view actual, const PatchLine& line, Leniency leniency) {
  if (leniency == Leniency::none) return actual == line.text;
  if (leniency == Leniency::indentation)
    return trim(with_plain_characters(actual)) == trim(with_plain_characters(line.text));
  const auto stripped = [](std::string_view text) {
    return text.substr(0, text.find_last_not_of(" \t") + 1);
  };
  // Where a model forgets the space before indented context, one of the line's own passes for it.
  const bool lacks_prefix =
      line.origin == ' ' && actual.starts_with(' ') && actual.substr(1) == line.text;
  return lacks_prefix || stripped(actual) == stripped(line.text);
}

class TextPatcher {
 public:
  /// `text` has plain line endings.
  explicit TextPatcher(std::string_view text) : text_(text), lines_(split_lines(text)) {
    std::ranges::transform(lines_, lines_.begin(), without_ending);
  }

  std::string apply(const std::vector<PatchHunk>& hunks) const {
    std::vector<PlacedHunk> placed = place_all(hunks);
    std::ranges::stable_sort(placed, {}, &PlacedHunk::first);
    std::string result;
    size_t copied = 0;
    for (const PlacedHunk& each : placed) {
      result += joined(copied, each.first) + replacement_for(each);
      copied = each.end;
    }
    result += joined(copied, lines_.size());
    if (!text_.empty() && !text_.ends_with('\n') && !result.empty()) result.pop_back();
    return result;
  }

 private:
  std::string joined(size_t first, size_t end) const {
    std::string text;
    for (size_t line = first; line < end; ++line) {
      text.append(lines_[line]).append("\n");
    }
    return text;
  }

  /// An anchor is a whole line if there is such a line, and else a part of one.
  std::optional<size_t> find_anchor(std::string_view anchor, size_t from) const {
    const auto is_whole = [&](std::string_view line) { return trim(line) == anchor; };
    const bool has_whole = std::ranges::any_of(lines_, is_whole);
    for (size_t line = from; line < lines_.size(); ++line) {
      if (has_whole ? is_whole(lines_[line]) : lines_[line].find(anchor) != std::string_view::npos)
        return line;
    }
    return std::nullopt;
  }

  std::optional<PlacedHunk> match_at(const PatchHunk& hunk, size_t first, Leniency leniency) const {
    size_t end = first;
    for (const PatchLine& line : hunk.lines) {
      if (line.origin == '+') continue;
      // Models take the newline that ends a file for one more, empty line.
      if (end == lines_.size() && end > first && line.text.empty()) continue;
      if (end == lines_.size() || !is_same_line(lines_[end], line, leniency)) return std::nullopt;
      ++end;
    }
    if (hunk.is_at_end && end != lines_.size()) return std::nullopt;
    return PlacedHunk{&hunk, first, end, leniency};
  }

  std::optional<PlacedHunk> find_hunk(const PatchHunk& hunk, size_t from, Leniency leniency) const {
    for (size_t first = from; first <= lines_.size(); ++first) {
      if (auto found = match_at(hunk, first, leniency)) return found;
    }
    return std::nullopt;
  }

  /// Returns the line of the innermost anchor, unless the hunks before have already passed that.
  std::optional<size_t> follow_anchors(const PatchHunk& hunk, size_t from, size_t number) const {
    std::optional<size_t> line;
    for (const std::string& anchor : hunk.anchors) {
      const size_t start = line ? *line + 1 : from;
      const auto found = find_anchor(anchor, start);
      if (found) line = found;
      if (found || (!line && find_anchor(anchor, 0))) continue;
      throw Error(
          "Hunk {} has \"@@ {}\", but no such line comes after line {}. Copy one from the file, or "
          "use a bare @@.",
          number, shorten(anchor, 200), start);
    }
    return line;
  }

  PlacedHunk place(const PatchHunk& hunk, size_t from, size_t number) const {
    const auto anchor = follow_anchors(hunk, from, number);
    if (anchor && side_of(hunk, '+').empty() && !hunk.is_at_end)
      return {&hunk, *anchor + 1, *anchor + 1};
    // The search takes in the anchor's own line, since models often repeat it as context.
    for (const Leniency leniency :
         {Leniency::none, Leniency::trailing_space, Leniency::indentation}) {
      if (const auto found = find_hunk(hunk, anchor.value_or(from), leniency)) return *found;
      // A hunk may repeat the anchor of the one before it, and mean the same scope or a later one.
      const auto earlier =
          hunk.anchors.empty() ? std::nullopt : find_anchor(hunk.anchors.back(), 0);
      if (hunk.anchors.size() != 1 || !earlier || *earlier >= from) continue;
      if (const auto found = find_hunk(hunk, from, leniency)) return *found;
    }
    refuse_hunk(hunk, anchor.value_or(from), number);
  }

  [[noreturn]] static void refuse_order(const PlacedHunk& earlier, size_t from, size_t number) {
    throw Error(
        "Hunk {} fits at line {}, but its @@ line or the hunk before it has passed line {}. Put "
        "hunks in the order of the file, with no overlap.",
        number, earlier.first + 1, from);
  }

  [[noreturn]] void refuse_hunk(const PatchHunk& hunk, size_t from, size_t number) const {
    if (const auto earlier = find_hunk(hunk, 0, Leniency::indentation))
      refuse_order(*earlier, from, number);
    const std::string expected = side_of(hunk, '+');
    if (const auto cut = find_cut_copy(text_, expected)) {
      throw Error(
          "Hunk {} has line {} only as far as file_read shows it. Leave that line out, or give all "
          "of it. {}",
          number, cut->line, cut->advice());
    }
    if (text_.find('\n') == std::string_view::npos && text_.find('\r') != std::string_view::npos)
      throw Error("Its lines end in CR alone, which a patch cannot express. Use a command.");
    throw Error("The context and - lines of hunk {} are not {} the file. {}", number,
                hunk.is_at_end ? "at the end of" : "in", nearest_text(text_, expected));
  }

  /// Throws if the hunk belongs under an anchor that the hunks before have passed, since it would
  /// otherwise change similar lines of a later scope. Hunks in one scope may repeat its anchor.
  void require_in_order(const PatchHunk& hunk, const PlacedHunk& previous, size_t number) const {
    const auto is_repeated = [&](const std::string& anchor) {
      return std::ranges::count(previous.hunk->anchors, anchor) > 0;
    };
    if (std::ranges::all_of(hunk.anchors, is_repeated)) return;
    if (find_anchor(hunk.anchors.front(), previous.end)) return;
    const PlacedHunk alone = place(hunk, 0, number);
    if (alone.first < previous.end) refuse_order(alone, previous.end, number);
  }

  /// Throws if the hunk would also fit later, before line `limit`.
  void require_one_place(const PlacedHunk& placed, size_t limit, size_t number) const {
    const PatchHunk& hunk = *placed.hunk;
    if (hunk.is_at_end || is_only_context(hunk)) return;
    size_t from = placed.first == placed.end ? placed.first : placed.first + 1;
    for (const std::string& anchor : hunk.anchors) {
      const auto found = find_anchor(anchor, from);
      if (!found) return;
      from = *found;
    }
    const auto other = find_hunk(hunk, from, placed.leniency);
    if (!other || other->end > limit) return;
    throw Error(
        "Hunk {} fits at line {} and at line {}. Give it more context, or an @@ line that names "
        "its function or class.",
        number, placed.first + 1, other->first + 1);
  }

  std::vector<PlacedHunk> place_all(const std::vector<PatchHunk>& hunks) const {
    std::vector<PlacedHunk> placed;
    std::vector<size_t> unguided;
    std::optional<PlacedHunk> previous;
    for (const PatchHunk& hunk : hunks) {
      const bool is_guided = !placed.empty() && is_only_context(*placed.back().hunk);
      if (!is_guided && hunk.anchors.empty() && side_of(hunk, '+').empty()) {
        placed.push_back({&hunk, lines_.size(), lines_.size()});
        continue;
      }
      if (!is_guided) unguided.push_back(placed.size());
      if (previous) require_in_order(hunk, *previous, placed.size() + 1);
      previous = place(hunk, previous ? previous->end : 0, placed.size() + 1);
      placed.push_back(*previous);
    }
    for (const size_t index : unguided) {
      const size_t limit = index + 1 < placed.size() ? placed[index + 1].first : lines_.size();
      require_one_place(placed[index], limit, index + 1);
    }
    return placed;
  }

  /// Context stays as the file has it, and added lines take the file's indentation.
  std::string replacement_for(const PlacedHunk& placed) const {
    std::optional<std::string> wanted = side_of(*placed.hunk, '-');
    const std::string found = joined(placed.first, placed.end);
    if (placed.leniency == Leniency::indentation)
      wanted = reindent(*wanted, side_of(*placed.hunk, '+'), found);
    if (!wanted)
      throw Error("A hunk is indented differently from the file, which has:\n{}",
                  shorten(found, 2000));
    const std::vector<std::string_view> new_lines = split_lines(*wanted);
    std::string text;
    size_t old_line = placed.first;
    size_t new_line = 0;
    for (const PatchLine& line : placed.hunk->lines) {
      if (line.origin == '+') text += new_lines.at(new_line);
      if (line.origin == ' ' && old_line < placed.end) text += joined(old_line, old_line + 1);
      if (line.origin != '+') ++old_line;
      if (line.origin != '-') ++new_line;
    }
    return text;
  }

  std::string_view text_;
  /// Without their endings.
  std::vector<std::string_view> lines_;
};

}  // namespace

std::string patch_text(std::string_view content, const std::vector<PatchHunk>& hunks) {
  const std::string shown = as_shown(without_bom(content));
  return rewrite_text(content, TextPatcher(shown).apply(hunks));
}

}  // namespace galley::tools
