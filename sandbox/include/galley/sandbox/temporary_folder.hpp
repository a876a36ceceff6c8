#pragma once

#include <string>

namespace galley::sandbox {

/// A new, private folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent = "/tmp");
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  /// The path has its links resolved.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace galley::sandbox
