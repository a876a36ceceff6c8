#include "tools/patch/patch_format.hpp"

#include <optional>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {
namespace {

constexpr std::string_view begin_of_patch = "*** Begin Patch";
constexpr std::string_view end_of_patch = "*** End Patch";

/// The line numbers of a unified diff say nothing here, and its heading may be cut short.
std::string_view anchor_in(std::string_view line) {
  const std::string_view anchor = trim(line.substr(2));
  const bool is_unified = anchor.starts_with('-') && anchor.find("@@") != std::string_view::npos;
  return is_unified || anchor == "@@" ? "" : anchor;
}

class PatchParser {
 public:
  explicit PatchParser(std::string_view patch) : lines_(split_lines(patch)) {}

  std::vector<PatchSection> parse() {
    if (trim(line()) != begin_of_patch) refuse("A patch starts with the line *** Begin Patch.");
    ++next_;
    std::vector<PatchSection> sections;
    for (skip_blank_lines(); trim(line()) != end_of_patch; skip_blank_lines()) {
      sections.push_back(parse_section());
    }
    if (sections.empty()) throw Error("Nothing changed: the patch names no file.");
    ++next_;
    skip_blank_lines();
    if (next_ < lines_.size()) refuse("Nothing may follow *** End Patch. Use another call for it.");
    return sections;
  }

 private:
  /// A patch that has been cut short must not be applied in part.
  std::string_view line() const {
    if (next_ < lines_.size()) return without_ending(lines_[next_]);
    throw Error("Nothing changed: the patch does not end with the line {}.", end_of_patch);
  }

  [[noreturn]] void refuse(std::string_view advice) const {
    throw Error("Nothing changed: line {} of the patch is \"{}\". {}", next_ + 1,
                shorten(line(), 200), advice);
  }

  void skip_blank_lines() {
    while (next_ < lines_.size() && trim(lines_[next_]).empty()) {
      ++next_;
    }
  }

  bool is_at_marker() const {
    return line().starts_with("***") ||
           (next_ + 1 == lines_.size() && trim(line()) == end_of_patch);
  }

  std::optional<std::string> take_path(std::string_view marker) {
    if (!line().starts_with(marker)) return std::nullopt;
    std::string path(trim(line().substr(marker.size())));
    if (path.empty()) refuse("It needs a path.");
    ++next_;
    return path;
  }

  PatchSection parse_section() {
    using enum PatchSection::Operation;
    if (const auto path = take_path("*** Delete File:"))
      return {.operation = remove, .path = *path};
    if (const auto path = take_path("*** Add File:"))
      return {.operation = add, .path = *path, .content = parse_content()};
    const auto path = take_path("*** Update File:");
    if (!path) refuse("Expected *** Add File:, *** Update File: or *** Delete File:, and a path.");
    PatchSection section{.path = *path, .new_path = take_path("*** Move to:").value_or("")};
    for (skip_blank_lines(); !is_at_marker(); skip_blank_lines()) {
      section.hunks.push_back(parse_hunk());
    }
    if (section.hunks.empty() && section.new_path.empty())
      refuse("The update before it has no hunk.");
    return section;
  }

  /// Blank lines that lack their + count, unless they only set the next section apart.
  std::string parse_content() {
    std::string content;
    std::string blank_lines;
    for (; !is_at_marker(); ++next_) {
      if (line().empty()) {
        blank_lines += lines_[next_];
        continue;
      }
      if (!line().starts_with('+')) refuse("Each line of an added file starts with +.");
      content.append(blank_lines).append(lines_[next_].substr(1));
      blank_lines.clear();
    }
    if (trim(line()) == "*** End of File") ++next_;
    return content;
  }

  PatchHunk parse_hunk() {
    PatchHunk hunk;
    for (; line().starts_with("@@"); ++next_) {
      if (!anchor_in(line()).empty()) hunk.anchors.emplace_back(anchor_in(line()));
    }
    size_t trailing_blanks = 0;
    for (; !is_at_marker() && !line().starts_with("@@"); ++next_) {
      const std::string_view text = line().empty() ? " " : line();
      if (text.starts_with("\\ No newline")) continue;
      if (text.find_first_of(" -+") != 0)
        refuse("Each line of a hunk starts with a space, - or +.");
      hunk.lines.push_back({text.front(), std::string(text.substr(1))});
      trailing_blanks = line().empty() ? trailing_blanks + 1 : 0;
    }
    hunk.lines.resize(hunk.lines.size() - trailing_blanks);
    if (hunk.lines.empty()) refuse("The hunk before it has no lines.");
    hunk.is_at_end = trim(line()) == "*** End of File";
    if (hunk.is_at_end) ++next_;
    return hunk;
  }

  std::vector<std::string_view> lines_;
  size_t next_ = 0;
};

}  // namespace

std::string side_of(const PatchHunk& hunk, char omitted) {
  std::string text;
  for (const PatchLine& line : hunk.lines) {
    if (line.origin != omitted) text += line.text + "\n";
  }
  return text;
}

std::vector<PatchSection> parse_patch(std::string_view patch) {
  patch = trim(patch);
  // If the markers end in CRLF too, that is how the patch was sent, and not what a new file needs.
  const bool is_crlf = first_line_of(patch).ends_with('\r');
  const std::string text = is_crlf ? with_plain_endings(patch) : std::string(patch);
  return PatchParser(text).parse();
}

}  // namespace galley::tools
