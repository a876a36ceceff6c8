#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace galley::tools {

inline constexpr size_t editorconfig_size_limit = size_t{256} * 1024;

/// What one `.editorconfig` says of a file. The format is that of https://spec.editorconfig.org.
struct EditorConfig {
  /// In lower case. Unset if no section gives the file one.
  std::optional<std::string> charset;
  /// Whether the folders above it are not to be searched.
  bool is_root = false;
};

/// `path` is relative to the folder that holds the `.editorconfig`.
EditorConfig parse_editorconfig(std::string_view text, std::string_view path);

/// Returns the charset that the nearest `.editorconfig` gives the absolute `path`, or "". `read`
/// gives the text of the `.editorconfig` at an absolute path, or "" if there is none.
std::string editorconfig_charset(const std::string& path,
                                 const std::function<std::string(const std::string&)>& read);

}  // namespace galley::tools
