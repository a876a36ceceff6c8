#pragma once

#include <string_view>

namespace galley::sandbox {

struct EmbeddedExecutor {
  /// Only a build for Linux has the program.
  std::string_view bytes;
  /// A build without the static libraries has an executor that runs only on this computer.
  bool is_static = false;
};

EmbeddedExecutor embedded_executor();

}  // namespace galley::sandbox
