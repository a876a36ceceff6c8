#pragma once

#include "changes/landing/buffers.hpp"

namespace galley::tools {

struct Diagnostic {
  /// Absolute.
  std::string path;
  size_t line = 0;
  std::string severity;
  std::string message;
  std::string source;
};

/// An editor that shares its buffers, and the problems that it sees in them.
class Editor : public changes::Editor {
 public:
  virtual std::vector<Diagnostic> diagnostics() = 0;
};

}  // namespace galley::tools
