#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace galley::tools {

/// A command that has run in a copy of the workspace at another path.
struct RelocatedRun {
  std::string_view script;
  std::string_view output;
  bool has_failed = false;
  /// If it was not confined, it could read and write the real roots.
  bool is_confined = true;
};

/// Tells the model why a path did not lead to the draft, and what to do. It is empty if nothing
/// suggests that one did not.
std::string relocation_advice(const RelocatedRun& run, const std::vector<std::string>& roots,
                              const std::string& home);

}  // namespace galley::tools
