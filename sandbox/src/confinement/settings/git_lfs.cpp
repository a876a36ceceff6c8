#include "confinement/settings/git_lfs.hpp"

#include <algorithm>
#include <filesystem>

#include "ascii.hpp"
#include "confinement/settings/credentials.hpp"
#include "confinement/settings/git_config_file.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tool_settings.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* lfs_scratch_name = ".galley-lfs";

constexpr const char* refusing_lfs_filter =
    "echo \"galley: Git LFS keeps this repository's objects in $(git config lfs.storage), where a "
    "new one would be lost. Call again with allow_write for that folder.\" >&2; false";

std::vector<GitLayout> repositories_of(const std::vector<std::string>& roots) {
  std::vector<GitLayout> repositories;
  for (const std::string& root : roots) {
    const auto repository = repository_around(root);
    if (!repository) continue;
    repositories.push_back(*repository);
    std::ranges::move(submodules_of(*repository), std::back_inserter(repositories));
  }
  return repositories;
}

/// Adds settings to a command's environment, through files in the temp folder.
class LfsEnvironment {
 public:
  LfsEnvironment(const Policy& policy, const std::string& prefix)
      : temp_(policy.temp),
        prefix_(prefix),
        environment_(policy.environment),
        seen_temp_(environment_["TMPDIR"]) {}

  void store_in_temp(const GitLayout& repository) {
    const std::string storage = join(seen_temp_, join(lfs_scratch_name, "storage"));
    include(repository, "read-only", config_text_of({"lfs", {}, "storage", storage}));
  }

  void refuse_to_store(const GitLayout& repository) {
    include(repository, "refused",
            config_text_of({"filter", "lfs", "process", refusing_lfs_filter}));
  }

  /// Git LFS also finds objects in the `lfs` beside each alternate object folder. The folder itself
  /// is empty, so that git gives no other repository objects to rely on.
  void offer_objects_of(const std::string& storage) {
    const std::string folder = join(lfs_scratch_name, stable_digest(storage));
    temp_.make_folders(join(folder, "objects"));
    if (temp_.stat(join(folder, "lfs")).kind != Kind::symlink)
      temp_.write_link(join(folder, "lfs"), storage);
    std::string& alternates = environment_["GIT_ALTERNATE_OBJECT_DIRECTORIES"];
    alternates += (alternates.empty() ? "" : ":") + join(seen_temp_, join(folder, "objects"));
  }

  Environment take() && { return std::move(environment_); }

 private:
  void include(const GitLayout& repository, const char* name, const std::string& text) {
    const std::string file = join(lfs_scratch_name, name);
    if (temp_.stat(file).kind != Kind::file ||
        temp_.open_file(file).read(text.size() + 1) != text) {
      temp_.make_folders(lfs_scratch_name);
      temp_.write_file(file, [&](const Fd& written) { written.write(text); });
    }
    const std::string pattern = literal_git_pattern(prefix_ + repository.git_folder);
    environment_ = with_git_setting(
        std::move(environment_), "includeIf.gitdir:" + pattern + ".path", join(seen_temp_, file));
  }

  Tree temp_;
  const std::string& prefix_;
  Environment environment_;
  std::string seen_temp_;
};

}  // namespace

GitLfs::GitLfs(std::string prefix, const Environment& environment)
    : prefix_(std::move(prefix)), users_environment_(environment) {
  if (find_program("git-lfs", environment)) git_ = find_program("git", environment);
}

Environment GitLfs::environment_for(const Policy& policy, Access access) const {
  if (!git_ || policy.isolation == Isolation::none) return policy.environment;
  try {
    LfsEnvironment environment(policy, prefix_);
    for (const GitLayout& repository : repositories_of(policy.roots)) {
      const std::string storage = storage_of(repository, policy);
      const bool is_in_draft =
          is_within(storage, repository.common_folder) || is_within_any(storage, policy.roots);
      if (access == Access::read_only) {
        environment.store_in_temp(repository);
        if (std::filesystem::is_directory(storage))
          environment.offer_objects_of(is_in_draft ? prefix_ + storage : storage);
      } else if (!is_in_draft && !is_within_any(storage, policy.rules.reach.writable)) {
        // In the private home or temp folder, the object would be stored and then never land.
        environment.refuse_to_store(repository);
      }
    }
    return std::move(environment).take();
  } catch (const std::runtime_error&) {
    // A full temp folder must not stop the command that would empty it.
    return policy.environment;
  }
}

/// Git is asked only if one of its files could have the setting.
std::string GitLfs::storage_of(const GitLayout& repository, const Policy& policy) const {
  std::string storage = "lfs";
  const std::string config =
      read_settings_file(join(repository.common_folder, "config")).value_or("");
  const auto has_setting = [](const StandIn& file) {
    return file.text.find("[lfs]\n\tstorage") != std::string::npos;
  };
  if (ascii_lower(config).find("storage") != std::string::npos ||
      std::ranges::any_of(policy.rules.stand_ins, has_setting)) {
    Environment environment = users_environment_;
    environment["GIT_DIR"] = repository.git_folder;
    for (const GitSetting& setting : list_git_settings(git_.value_or(""), {}, environment)) {
      if (setting.section == "lfs" && !setting.subsection && setting.name == "storage")
        storage = setting.value.value_or(storage);
    }
  }
  return resolve_links(std::filesystem::path(repository.common_folder) / storage);
}

}  // namespace galley::sandbox
