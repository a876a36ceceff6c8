#pragma once

#include <string>

namespace galley::sandbox {

/// Gives the temp folder a path that leaves room for a Unix socket below it, as Chromium needs. If
/// its own path is too long, that is a link in /tmp, which lasts as long as this object.
class ShortTempPath {
 public:
  explicit ShortTempPath(const std::string& folder);
  ~ShortTempPath();
  ShortTempPath(const ShortTempPath&) = delete;
  ShortTempPath& operator=(const ShortTempPath&) = delete;

  const std::string& path() const { return link_.empty() ? folder_ : link_; }

 private:
  std::string folder_;
  std::string link_;
};

}  // namespace galley::sandbox
