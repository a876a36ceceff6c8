#pragma once

#include <string>

namespace galley::cli {

/// Runs $VISUAL, $EDITOR or vi on a file, at this terminal. Returns whether it ended well.
bool edit_file(const std::string& path);

}  // namespace galley::cli
