#pragma once

#include <optional>
#include <string>
#include <vector>

namespace galley::changes {

/// Returns the `linguist-generated` attribute of each path in one of the user's folders, by the
/// user's own files and never the draft's. It is unset where no rule names it, and everywhere if
/// the folder is in no repository that can be read.
std::vector<std::optional<bool>> generated_attributes(const std::string& folder,
                                                      const std::vector<std::string>& paths);

}  // namespace galley::changes
