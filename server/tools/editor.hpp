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
  /// The encoding in which the editor would save the file at an absolute path, in its own spelling.
  /// Empty if it does not know.
  virtual std::string encoding(const std::string& path) = 0;
};

}  // namespace galley::tools
