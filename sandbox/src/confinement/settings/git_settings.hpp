#pragma once

#include <mutex>

#include "galley/sandbox/tool_settings.hpp"

namespace galley::sandbox {

/// Makes the stand-ins for git's global and system settings, for the files that those include, and
/// for the global ignore and attributes files. Any thread may use it.
class GitSettings {
 public:
  /// The mirror has each repository at its own path below `prefix`, unless that is empty. Git is
  /// looked up once, so one that a landing puts on the PATH later is never run.
  GitSettings(std::string prefix, const Environment& environment);

  /// Git is asked again only when the context or one of the files has changed.
  ToolSettings current(const SettingsContext& context);
  /// With no sandbox, nothing puts stand-ins in place. If a setting depends on a repository's path,
  /// these variables lead git to whole copies of its files, whose conditions name the mirror.
  Environment variables_without_sandbox(const SettingsContext& context);

 private:
  const std::string prefix_;
  const std::optional<std::string> git_;
  std::mutex mutex_;
  std::optional<SettingsContext> context_;
  /// Maps each file that was looked for to its text.
  std::map<std::string, std::optional<std::string>> sources_;
  ToolSettings settings_;
};

}  // namespace galley::sandbox
