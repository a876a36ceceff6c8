#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The ways to find a model's `old_text` in a file, from the strictest to the loosest.
namespace galley::tools {

/// A range of the file's bytes. Matches may overlap, and never split a CRLF.
struct Match {
  size_t offset = 0;
  size_t size = 0;
};

std::vector<Match> find_exactly(std::string_view content, std::string_view text);
/// Each newline in `text` matches either kind of line ending.
std::vector<Match> find_with_any_endings(std::string_view content, std::string_view text);
/// Whole lines that differ only in the amount and kind of their whitespace.
std::vector<Match> find_lines(std::string_view content, std::string_view text);

/// Gives `new_text` the indentation that the file has in `found`. Unset if that takes a guess.
std::optional<std::string> reindent(std::string_view new_text, std::string_view old_text,
                                    std::string_view found);

/// Advice that quotes the lines which come closest to `text`.
std::string nearest_text(std::string_view content, std::string_view text);

}  // namespace galley::tools
