#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/guest.hpp"

/// Where the user keeps a guest's own files, outside Galley.
namespace galley::guest {

/// Expands a leading `~` or `$NAME`. Returns "" unless that gives an absolute path.
std::string expand_user_path(std::string_view path);

/// Returns the folder of the user's settings for a guest, or "" if it has none.
std::string user_folder_of(const config::GuestFiles& files);

/// Returns the real paths that close all of the user's folders for a guest. Installers put programs
/// in those too, so an entry that holds one of `needed` stays open.
std::vector<std::string> paths_to_close(const config::GuestFiles& files,
                                        std::vector<std::string> needed);

}  // namespace galley::guest
