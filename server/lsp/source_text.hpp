#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lsp/types.hpp"

/// Pure functions on the text of source files.
namespace galley::lsp {

/// Returns UTF-8 with no BOM. A lone CR becomes a space, since only servers take it to end a line.
std::string text_for_server(std::string_view text);
/// Returns a line without its ending, or "" if there is no such line.
std::string_view line_at(std::string_view text, size_t line);
size_t utf16_length(std::string_view text);
/// Returns a byte offset. A position beyond the end of its line or text means that end.
size_t offset_of(std::string_view text, Position position);
/// Puts each location's text in place of its range. Throws if two of them overlap.
std::string with_edits(std::string_view text, std::vector<Location> edits);

/// Returns the offset of the first `word` that is not part of a longer name.
std::optional<size_t> find_word(std::string_view text, std::string_view word);
/// The name by which other files import this one.
std::string module_name(std::string_view path);
/// Guesses from its text whether the file at `path` imports the `other`.
bool may_import(std::string_view path, std::string_view text, std::string_view other);

/// Returns those of `after` that are not among `before`, wherever their lines have moved.
std::vector<Problem> new_problems(std::string_view old_text, std::vector<Problem> before,
                                  std::string_view new_text, std::vector<Problem> after);

}  // namespace galley::lsp
