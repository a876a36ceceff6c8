#include "config/misnamed_files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file_names.hpp"
#include "config/config.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::config {
namespace {

constexpr std::array likely_config_names = {
    "config.toml", "config.toml.rtf", ".config.toml", "config",        "config.tml",
    "config.yaml", "config.yml",      "config.json",  "settings.toml", "galley.toml"};

bool leads_somewhere(const std::string& path) {
  std::error_code missing;
  return std::filesystem::exists(path, missing);
}

/// Two names are one file through a link, or on a file system that ignores case.
bool is_same_file(const std::string& left, const std::string& right) {
  std::error_code missing;
  return left == right || std::filesystem::equivalent(left, right, missing);
}

void refuse_broken_link(const std::string& path) {
  std::error_code no_link;
  const std::string target = std::filesystem::read_symlink(path, no_link);
  if (!no_link && !leads_somewhere(path))
    throw Error("{} is a link to {}, which cannot be found. Repair or remove it.", path, target);
}

std::vector<std::string> files_meant_as(const std::string& path) {
  const std::string_view usual_folder = sandbox::parent_of(path);
  const std::string above(sandbox::parent_of(usual_folder));
  std::vector<std::string> files;
  for (const std::string& spelling :
       spellings_of(sandbox::name_of(usual_folder), names_in(above))) {
    const std::string folder = sandbox::join(above, spelling);
    const std::vector<std::string> names = names_in(folder);
    for (const char* likely : likely_config_names) {
      for (const std::string& name : spellings_of(likely, names)) {
        files.push_back(sandbox::join(folder, name));
      }
    }
  }
  std::erase_if(files, [&](const std::string& file) { return is_same_file(file, path); });
  return files;
}

std::string unread_warning(const std::string& file, const std::string& path) {
  return fmt::format("{} is not read, so its rules do not hold. Settings belong in {}.", file,
                     path);
}

}  // namespace

std::vector<std::string> check_for_misnamed(const std::string& path) {
  refuse_broken_link(std::string(sandbox::parent_of(path)));
  refuse_broken_link(path);
  std::vector<std::string> warnings;
  for (const std::string& file : files_meant_as(path)) {
    if (!leads_somewhere(path)) {
      throw Error(
          "\"{}\" is not read under that name, so its rules would not hold. Save it as {}, "
          "or remove it.",
          file, path);
    }
    warnings.push_back(unread_warning(file, path));
  }
  return warnings;
}

std::vector<std::string> check_for_misplaced(const Sources& sources) {
  using sandbox::join;
  const sandbox::UserFolders& user = sources.user;
  const std::string users_file = join(user.galley_config, "config.toml");
  // This maps each place that is not read to the one that is.
  std::map<std::string, std::string> places = {{project_file_of(user.home), users_file},
                                               {join(user.home, ".galley.toml"), users_file},
                                               {join(user.xdg_config, "galley.toml"), users_file}};
  for (const std::string& folder : project_folders(sources.roots)) {
    places.erase(project_file_of(folder));
    for (const char* name : {".galley.toml", "galley.toml"}) {
      places.emplace(join(folder, name), project_file_of(folder));
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [file, path] : places) {
    if (leads_somewhere(file) && !is_same_file(file, path))
      warnings.push_back(unread_warning(file, path));
  }
  return warnings;
}

}  // namespace galley::config
