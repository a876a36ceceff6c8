#include "checks/kept_content.hpp"

#include <spdlog/spdlog.h>

#include <filesystem>

namespace galley::checks {

KeptContent::KeptContent(const std::vector<changes::FileChange>& files,
                         const changes::Blobs& source) {
  for (const changes::FileChange& file : files) {
    if (file.after.blob.empty()) continue;
    const std::filesystem::path path = blobs().path_of(file.after);
    if (std::filesystem::exists(path)) continue;
    std::filesystem::create_directories(path.parent_path());
    std::error_code failure;
    std::filesystem::create_hard_link(source.path_of(file.after), path, failure);
    if (failure) std::filesystem::copy_file(source.path_of(file.after), path);
  }
}

KeptContent::~KeptContent() {
  try {
    changes::delete_draft_if_unused(database_, id_);
  } catch (const std::exception& failure) {
    spdlog::warn("cannot delete the files of a check: {}", failure.what());
  }
}

}  // namespace galley::checks
