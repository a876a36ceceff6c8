#pragma once

#include "tools/tool.hpp"

namespace galley::tools {

struct FinishedCommand {
  std::string_view script;
  std::string_view output;
  bool has_failed = false;
  /// These paths were readable for this command alone.
  std::vector<std::string> granted;
};

/// Tells the model of real paths that a command seems to have needed and could not see, and how to
/// ask for them. Returns "" if there are none.
std::string closed_path_advice(const FinishedCommand& command, const ToolContext& context);

}  // namespace galley::tools
