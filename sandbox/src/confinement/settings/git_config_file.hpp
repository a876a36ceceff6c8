#pragma once

#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/environment.hpp"

/// Git itself reads its files of settings, and this writes them.
namespace galley::sandbox {

struct GitSetting {
  /// Git gives the section and the name in lower case.
  std::string section;
  std::optional<std::string> subsection;
  std::string name;
  /// A name without a value means true.
  std::optional<std::string> value;
};

/// Runs `git config --list` with more options, outside the sandbox. That only reads. Throws if git
/// fails, with a cause that does not quote any file.
std::vector<GitSetting> list_git_settings(const std::string& git,
                                          const std::vector<std::string>& options,
                                          Environment environment);

std::string config_text_of(const GitSetting& setting);

/// Returns a pattern for `includeIf "gitdir:..."` that matches only this text.
std::string literal_git_pattern(std::string_view path);

}  // namespace galley::sandbox
