#pragma once

#include <string>
#include <string_view>

/// Applies what a model writes to a file as it was really saved. The model sees UTF-8 with plain
/// newlines and no BOM; the file keeps its own bytes wherever the model changed nothing.
namespace galley::tools {

struct EditedText {
  std::string content;
  size_t replacements = 0;
  /// Where the first replacement starts, counting from 1.
  size_t line = 0;
  /// What the match had to ignore, in words for the model. Empty if it was exact.
  std::string ignored;
};

/// Matches exactly if it can, else ignoring line endings, else whole lines ignoring whitespace,
/// else ignoring look-alike characters. Only the first two may match more than once, and only with
/// `replace_all`. Throws otherwise.
EditedText replace_text(std::string_view content, std::string_view old_text,
                        std::string_view new_text, bool replace_all);

/// `new_text` with the BOM, line endings and untouched lines of `content`. Throws if it has a long
/// line only as far as `file_read` shows it.
std::string rewrite_text(std::string_view content, std::string_view new_text);

/// Text as the model sees it.
std::string as_shown(std::string_view text);

}  // namespace galley::tools
