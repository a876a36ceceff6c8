#include "galley/sandbox/draft_backend.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

bool has_overlay(const std::string& storage) {
  const ReadOnlyTree tree(storage);
  for (const std::string& layer : tree.list("layers")) {
    if (!tree.list(join(join("layers", layer), "upper")).empty()) return true;
  }
  return false;
}

/// An ordinary user's overlay can change only what has their own user and group. It mounts all the
/// same, so this looks at the top of each layer for what they could otherwise write.
void require_own_files(const std::vector<Layer>& layers) {
  if (::geteuid() == 0) return;
  for (const Layer& layer : layers) {
    std::vector<std::string> names = ReadOnlyTree(layer.path).list("");
    names.emplace_back("");
    for (const std::string& name : names) {
      const std::string path = join(layer.path, name);
      struct stat info{};
      if (::lstat(path.c_str(), &info) != 0 || S_ISLNK(info.st_mode)) continue;
      const bool is_own = info.st_uid == ::geteuid() && info.st_gid == ::getegid();
      if (!is_own && ::access(path.c_str(), W_OK) == 0)
        throw Error("an overlay could not change {}, whose owner or group is not yours", path);
    }
  }
}

}  // namespace

OpenedDraft open_draft(const DraftSpec& spec, DraftKind wanted) {
  if (has_mirror(spec.storage)) return {open_mirror_draft(spec), "this draft began as one"};
  if (wanted == DraftKind::overlay || has_overlay(spec.storage)) return {open_overlay_draft(spec)};
  if (wanted == DraftKind::mirror) return {open_mirror_draft(spec), "it was asked for"};
  try {
    require_own_files(spec.layers);
    return {open_overlay_draft(spec)};
  } catch (const Error& failure) {
    return {open_mirror_draft(spec), failure.what()};
  }
}

void unlock_views(const DraftBackend& draft) {
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    const mode_t mode = draft.real(layer).stat("").mode | S_IRWXU;
    if (draft.view(layer).stat("").mode != mode) draft.view(layer).set_mode("", mode);
  }
}

}  // namespace galley::sandbox
