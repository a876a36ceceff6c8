#pragma once

#include <map>
#include <optional>
#include <string>

#include "galley/sandbox/git_layout.hpp"

namespace galley::changes {

/// The settings that decide what git ignores and runs in one repository, or outside any.
///
/// `git config` has to see the real repository, for `includeIf`. It only reads, and runs nothing.
/// It is asked only if a config file could have the setting, and again only when one has changed.
class GitConfig {
 public:
  explicit GitConfig(std::optional<sandbox::GitLayout> repository);

  /// Returns the text of `core.excludesFile`, or of the global ignore file in its place.
  std::string global_rules();
  /// Returns the text of `info/exclude`.
  std::string repository_rules() const;
  bool ignores_case();
  /// Returns the absolute path of the folder in which git looks for the repository's hooks.
  std::string hooks_folder();
  /// Makes later calls see changed settings.
  void refresh() { is_fresh_ = false; }

 private:
  /// Returns nothing for a `core` setting that is not set, and "" if git cannot tell.
  std::optional<std::string> core_setting(const std::string& name, const std::string& type);
  void read_files();
  void add_included_files();
  bool mentions(std::string_view word) const;
  std::optional<std::string> run_config(const std::vector<std::string>& options);

  std::optional<sandbox::GitLayout> repository_;
  /// Maps each file that may have settings to its text.
  std::map<std::string, std::string> files_;
  std::map<std::string, std::optional<std::string>> settings_;
  bool is_fresh_ = false;
  bool knows_included_files_ = false;
  /// Git cannot read the files as they are, so asking again would only cost time.
  bool has_failed_ = false;
};

/// Owns the `GitConfig` of each repository that it is asked about.
class GitConfigs {
 public:
  GitConfig& of(const std::optional<sandbox::GitLayout>& repository);
  void refresh();

 private:
  std::map<std::pair<std::string, std::string>, GitConfig> by_folders_;
};

}  // namespace galley::changes
