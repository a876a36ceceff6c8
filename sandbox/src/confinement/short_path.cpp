#include "confinement/short_path.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "galley/sandbox/digest.hpp"
#include "mirror/translation/outside_links.hpp"

namespace galley::sandbox {

/// A socket's path has at most 103 bytes on macOS, and Chromium adds 45.
constexpr size_t longest_temp_path = 40;

ShortTempPath::ShortTempPath(const std::string& folder) : folder_(folder) {
  if (folder.size() <= longest_temp_path) return;
  std::string link = fmt::format("/tmp/galley-{}", stable_digest(folder));
  if (::symlink(folder.c_str(), link.c_str()) == 0 || is_own_link_to(link, folder))
    link_ = std::move(link);
}

ShortTempPath::~ShortTempPath() {
  if (!link_.empty()) ::unlink(link_.c_str());
}

}  // namespace galley::sandbox
