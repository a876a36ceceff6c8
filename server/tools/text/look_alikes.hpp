#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/text/text_match.hpp"

/// Characters that a model reads as plain ones: curly quotes, dashes, and unusual or invisible
/// spaces.
namespace galley::tools {

/// Replaces each look-alike with its ASCII character, and drops those that have no width.
std::string with_plain_characters(std::string_view text);

/// Finds `text` where it differs from the file only in look-alikes and line endings.
std::vector<Match> find_with_look_alikes(std::string_view content, std::string_view text);

/// Spells as `found` does all that `new_text` repeats of `old_text`. Unset unless those two differ
/// only in look-alikes.
std::optional<std::string> keep_look_alikes(std::string_view new_text, std::string_view old_text,
                                            std::string_view found);

/// Names the look-alikes that `found` has and `text` lacks. Empty if there are none.
std::string list_look_alikes(std::string_view found, std::string_view text);

}  // namespace galley::tools
