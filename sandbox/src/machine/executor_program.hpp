#pragma once

#include <string>
#include <string_view>

namespace galley::sandbox {

struct EmbeddedExecutor {
  /// Only a build for Linux has the program.
  std::string_view bytes;
  /// A build without the static libraries has an executor that runs only on this computer.
  bool is_static = false;
};

EmbeddedExecutor embedded_executor();
/// Writes the static executor into a folder unless it is there, and returns its path.
std::string write_executor(const std::string& folder);

}  // namespace galley::sandbox
