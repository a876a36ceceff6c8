#include "linux/overlay/tool_overlays.hpp"

#include <fstream>

#include "galley/sandbox/digest.hpp"
#include "linux/overlay/overlay_folders.hpp"

namespace galley::sandbox {
namespace {

/// This file exists while the overlays are mounted, and names the boot in which they were.
constexpr const char* boot_mark_name = "boot";

/// Whether the private writes delete a file of the user's, or cover one that has been upgraded
/// since.
bool hides_users_file(const ReadOnlyTree& upper, const ReadOnlyTree& real,
                      const std::string& folder) {
  for (const auto& [name, own] : upper.children(folder)) {
    const Stat covered = real.stat(join(folder, name));
    if (covered.kind == Kind::absent || name == "__pycache__") continue;
    if (own.kind == Kind::special) return true;
    const bool are_folders = own.kind == Kind::folder && covered.kind == Kind::folder;
    if (are_folders ? hides_users_file(upper, real, join(folder, name))
                    : covered.changed > own.changed)
      return true;
  }
  return false;
}

}  // namespace

ToolOverlays::ToolOverlays(std::shared_ptr<const PrivateHome> home)
    : home_(std::move(home)), storage_(Tree::create(home_->overlays())) {
  discard_after_power_loss();
  for (const std::string& cache : home_->tools().caches) {
    names_[cache] = stable_digest(cache);
  }
  for (const std::string& toolchain : home_->tools().toolchains) {
    const std::string& name = names_[toolchain] = stable_digest(toolchain);
    const std::string upper = OverlayFolders{name}.upper();
    if (storage_.stat(upper).kind != Kind::folder) continue;
    // Half of an installation is worse than none, so all of the private writes go.
    if (hides_users_file(ReadOnlyTree(join(storage_.path(), upper)), ReadOnlyTree(toolchain), ""))
      storage_.remove_all(upper);
  }
}

ToolOverlays::~ToolOverlays() {
  std::remove(join(storage_.path(), boot_mark_name).c_str());
}

/// The overlays are volatile: they ignore a tool's `fsync`, so its files may then be torn.
void ToolOverlays::discard_after_power_loss() const {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  const bool was_left_mounted = storage_.stat(boot_mark_name).kind == Kind::file;
  if (was_left_mounted && storage_.open_file(boot_mark_name).read() != boot) {
    for (const std::string& name : storage_.list("")) {
      storage_.remove_all(name);
    }
  }
  storage_.write_file(boot_mark_name, [&](const Fd& file) { file.write(boot); });
}

}  // namespace galley::sandbox
