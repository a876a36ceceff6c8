#include "guest/launch/user_paths.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::guest {

std::string expand_user_path(std::string_view path) {
  const std::string first(path.substr(0, path.find('/')));
  std::string start = first;
  if (first == "~") start = environment_variable("HOME");
  if (first.starts_with('$')) start = environment_variable(&first[1]);
  const bool is_absolute = start.starts_with('/') || path.starts_with('/');
  return is_absolute ? start.append(path.substr(first.size())) : "";
}

std::string user_folder_of(const config::GuestFiles& files) {
  for (const std::string& folder : files.folders) {
    if (std::string path = expand_user_path(folder); !path.empty()) return path;
  }
  return "";
}

std::vector<std::string> paths_to_close(const config::GuestFiles& files,
                                        std::vector<std::string> needed) {
  std::ranges::transform(needed, needed.begin(), sandbox::resolve_links);
  const auto is_needed = [&](const std::string& path) {
    return std::ranges::any_of(needed,
                               [&](const auto& each) { return sandbox::is_within(each, path); });
  };
  std::vector<std::string> folders = files.folders;
  std::ranges::copy(files.other_folders, std::back_inserter(folders));
  std::vector<std::string> closed;
  for (const std::string& spelled : folders) {
    const std::string expanded = expand_user_path(spelled);
    std::error_code missing;
    if (!std::filesystem::is_directory(expanded, missing)) continue;
    const std::string folder = sandbox::resolve_links(expanded);
    if (!is_needed(folder)) {
      closed.push_back(folder);
      continue;
    }
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      if (!is_needed(entry.path())) closed.push_back(entry.path());
    }
  }
  return closed;
}

}  // namespace galley::guest
