#pragma once

#include "tools/tool.hpp"

/// Reads files outside the workspace. A command in the sandbox does the reading, so the model gets
/// exactly what commands can read, under every confiner.
namespace galley::tools {

/// Expands a leading `~`, `$HOME` or `$TMPDIR`, as a command's shell would.
std::string expand_folder(const std::string& path, const ToolContext& context);

/// A path that the jail has refused.
struct OutsidePath {
  /// Absolute, and otherwise as the model gave it.
  std::string spelled;
  /// Without `.` and `..`, for rules and for the user.
  std::string normal;
  /// The jail's reason.
  std::string refusal;
};

/// Throws the refusal again where it is final: for a hidden or protected path in the workspace, and
/// without a sandbox for all but saved output.
OutsidePath outside_path(const std::string& path, std::string refusal, const ToolContext& context);

struct OutsideFile {
  /// With its links resolved as commands see them, so it may lie in the workspace.
  std::string path;
  /// At most one byte more than `changes::text_limit`.
  std::string bytes;
};

/// Also makes known the secrets that the file may hold.
OutsideFile read_outside(const OutsidePath& path, const ToolContext& context,
                         const std::stop_token& stop);

}  // namespace galley::tools
