#pragma once

#include <string>
#include <string_view>

namespace galley::conversation {

/// A prompt from an editor has the address of each attachment, as in `<file:///src/a.py>`. This
/// puts the file's name in its place, or nothing if the words before it already have that name.
std::string with_file_names(std::string_view typed);

}  // namespace galley::conversation
