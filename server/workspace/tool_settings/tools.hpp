#pragma once

#include "workspace/tool_settings/formats.hpp"

namespace galley::workspace {

struct SettingsPlace {
  /// The path starts with `/`, `~/` or `$VARIABLE`. `$XDG_CONFIG_HOME` has its usual default, and
  /// `@program` is the folder above the `bin` that the program is in. A last `/*` takes a folder's
  /// Gradle scripts.
  const char* path;
  SettingsFormat format;
  /// This variable tells the tool of another path for the file.
  const char* variable = "";
  /// The tool takes this for a file without settings.
  const char* empty_text = "";
};

/// A tool, or several that share their files.
struct KnownTool {
  const char* name;
  /// A failed command's output has one of these if the tool printed it.
  std::vector<const char*> marks;
  std::vector<SettingsPlace> places;
  std::vector<sandbox::SettingRule> rules;
};

const std::vector<KnownTool>& known_tools();

}  // namespace galley::workspace
