#include "lsp/source_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>

#include "base/text.hpp"
#include "changes/diff/hunks.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::lsp {
namespace {

/// How many UTF-16 code units the character has that this byte starts, if it starts one.
size_t units_of(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  if ((value & 0xC0U) == 0x80U) return 0;
  return value >= 0xF0U ? 2 : 1;
}

size_t start_of_line(std::string_view text, size_t line) {
  size_t start = 0;
  for (; line > 0; --line) {
    const size_t end = text.find('\n', start);
    if (end == std::string_view::npos) return text.size();
    start = end + 1;
  }
  return start;
}

bool is_in_name(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  return value >= 0x80 || std::isalnum(value) != 0 || byte == '_';
}

bool looks_like_import(std::string_view line) {
  constexpr auto keywords =
      std::to_array<std::string_view>({"import", "from", "include", "require", "use", "mod"});
  return std::ranges::any_of(
      keywords, [&](std::string_view word) { return find_word(line, word).has_value(); });
}

/// Whether the edits have moved line `from` to `to`, or have rewritten the one as the other.
bool has_become(size_t from, size_t to, const std::vector<changes::Hunk>& edits) {
  size_t moved = from;
  for (const changes::Hunk& edit : edits) {
    if (from < edit.old_offset) break;
    const size_t old_end = edit.old_offset + edit.old_count;
    const size_t new_end = edit.new_offset + edit.new_count;
    if (from < old_end) return to >= edit.new_offset && to < new_end;
    moved = new_end + (from - old_end);
  }
  return moved == to;
}

/// Takes out each pair that has the same message, and that `is_same` accepts.
void remove_pairs(std::vector<Problem>& before, std::vector<Problem>& after,
                  const std::function<bool(const Problem&, const Problem&)>& is_same) {
  std::erase_if(after, [&](const Problem& now) {
    const auto earlier = std::ranges::find_if(before, [&](const Problem& old) {
      return old.message == now.message && is_same(old, now);
    });
    if (earlier == before.end()) return false;
    before.erase(earlier);
    return true;
  });
}

}  // namespace

std::string text_for_server(std::string_view text) {
  std::string result = to_utf8(without_bom(text));
  for (size_t at = result.find('\r'); at != std::string::npos; at = result.find('\r', at + 1)) {
    if (result[at + 1] != '\n') result[at] = ' ';
  }
  return result;
}

std::string_view line_at(std::string_view text, size_t line) {
  text.remove_prefix(start_of_line(text, line));
  const size_t end = text.find('\n');
  return end == std::string_view::npos ? text : without_ending(text.substr(0, end + 1));
}

size_t utf16_length(std::string_view text) {
  size_t length = 0;
  for (const char byte : text) {
    length += units_of(byte);
  }
  return length;
}

size_t offset_of(std::string_view text, Position position) {
  size_t offset = start_of_line(text, position.line);
  size_t units = 0;
  for (const char byte : line_at(text.substr(offset), 0)) {
    units += units_of(byte);
    if (units > position.character) break;
    ++offset;
  }
  return offset;
}

std::string with_edits(std::string_view text, std::vector<Location> edits) {
  std::ranges::stable_sort(edits, {}, &Location::range);
  std::string result;
  size_t done = 0;
  for (const Location& edit : edits) {
    const size_t start = offset_of(text, edit.range.start);
    const size_t end = offset_of(text, edit.range.end);
    if (start < done || end < start) throw Error("Nothing changed: the server's edits overlap.");
    result.append(text.substr(done, start - done)).append(edit.text);
    done = end;
  }
  return result.append(text.substr(done));
}

std::optional<size_t> find_word(std::string_view text, std::string_view word) {
  if (word.empty()) return std::nullopt;
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_in_name(text[at - 1])) && (end == text.size() || !is_in_name(text[end])))
      return at;
  }
  return std::nullopt;
}

std::string module_name(std::string_view path) {
  const std::string_view name = sandbox::name_of(path);
  const std::string_view stem = name.substr(0, name.find('.'));
  const bool is_folder = stem == "__init__" || stem == "index" || stem == "mod";
  return std::string(is_folder ? sandbox::name_of(sandbox::parent_of(path)) : stem);
}

bool may_import(std::string_view path, std::string_view text, std::string_view other) {
  if (path == other) return false;
  if (other.ends_with(".go")) {
    // The files of a Go package see each other with no import, and the others import its folder.
    const std::string_view package = sandbox::parent_of(other);
    const std::string import_ending = "/" + std::string(sandbox::name_of(package)) + "\"";
    return sandbox::parent_of(path) == package ||
           text.find(import_ending) != std::string_view::npos;
  }
  const std::string name = module_name(other);
  if (!find_word(text, name)) return false;
  return std::ranges::any_of(split_lines(text), [&](std::string_view line) {
    return find_word(line, name) && looks_like_import(line);
  });
}

std::vector<Problem> new_problems(std::string_view old_text, std::vector<Problem> before,
                                  std::string_view new_text, std::vector<Problem> after) {
  const std::vector<changes::Hunk> edits = changes::diff_lines(old_text, new_text, 0);
  const auto has_same_place = [&](const Problem& old, const Problem& now) {
    return has_become(old.range.start.line, now.range.start.line, edits);
  };
  const auto has_same_text = [](const Problem& old, const Problem& now) {
    return old.line_text == now.line_text;
  };
  remove_pairs(before, after, [&](const Problem& old, const Problem& now) {
    return has_same_place(old, now) && has_same_text(old, now);
  });
  remove_pairs(before, after, has_same_place);
  // A diff shows a block that has moved as removed and added.
  remove_pairs(before, after, has_same_text);
  return after;
}

}  // namespace galley::lsp
