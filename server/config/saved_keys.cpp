#include "config/saved_keys.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "config/config.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::config {
namespace {

std::string folder_of_keys(const sandbox::UserFolders& user) {
  return sandbox::join(user.galley_state, "keys");
}

}  // namespace

sandbox::Environment with_saved_keys(sandbox::Environment environment,
                                     const sandbox::UserFolders& user) {
  std::error_code missing;
  for (const auto& file : std::filesystem::directory_iterator(folder_of_keys(user), missing)) {
    const std::string variable = file.path().filename();
    if (!variable.ends_with("_API_KEY") || !trim(environment[variable]).empty()) continue;
    environment[variable] = trim(read_file(file.path()).value_or(""));
  }
  return environment;
}

std::string save_key(const std::string& variable, const std::string& key,
                     const sandbox::UserFolders& user) {
  const sandbox::Tree folder = sandbox::Tree::create(folder_of_keys(user));
  std::filesystem::permissions(user.galley_state, std::filesystem::perms::owner_all);
  std::filesystem::permissions(folder.path(), std::filesystem::perms::owner_all);
  const auto fill = [&](const sandbox::Fd& file) { file.write(key + "\n"); };
  folder.write_file(variable, fill, {.mode = 0600, .durable = true});
  return sandbox::join(folder.path(), variable);
}

}  // namespace galley::config
