#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace galley::tools {

/// What one `.editorconfig` says of a file. The format is that of https://spec.editorconfig.org.
struct EditorConfig {
  /// In lower case. Unset if no section gives the file one.
  std::optional<std::string> charset;
  /// Whether the folders above it are not to be searched.
  bool is_root = false;
};

/// `path` is relative to the folder that holds the `.editorconfig`.
EditorConfig parse_editorconfig(std::string_view text, std::string_view path);

}  // namespace galley::tools
