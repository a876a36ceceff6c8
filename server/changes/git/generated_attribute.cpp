#include "changes/git/generated_attribute.hpp"

#include <filesystem>

#include "changes/diff/libgit2.hpp"

namespace galley::changes {
namespace {

std::optional<bool> generated_attribute_of(git_repository* repository, const std::string& path) {
  const char* value = nullptr;
  if (git_attr_get(&value, repository, GIT_ATTR_CHECK_NO_SYSTEM, path.c_str(),
                   "linguist-generated") < 0)
    return std::nullopt;
  const git_attr_value_t kind = git_attr_value(value);
  if (kind == GIT_ATTR_VALUE_UNSPECIFIED) return std::nullopt;
  if (kind == GIT_ATTR_VALUE_STRING) return std::string_view(value) == "true";
  return kind == GIT_ATTR_VALUE_TRUE;
}

}  // namespace

std::vector<std::optional<bool>> generated_attributes(const std::string& folder,
                                                      const std::vector<std::string>& paths) {
  std::vector<std::optional<bool>> values(paths.size());
  start_libgit2();
  git_repository* opened = nullptr;
  if (git_repository_open_ext(&opened, folder.c_str(), 0, nullptr) < 0) return values;
  const GitPointer<git_repository> repository(opened, git_repository_free);
  const char* worktree = git_repository_workdir(opened);
  if (worktree == nullptr) return values;
  for (size_t index = 0; index < paths.size(); ++index) {
    const std::filesystem::path path = std::filesystem::path(folder) / paths[index];
    values[index] = generated_attribute_of(opened, path.lexically_relative(worktree).string());
  }
  return values;
}

}  // namespace galley::changes
