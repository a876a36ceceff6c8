#include "galley/sandbox/draft_backend.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "galley/sandbox/foreign_files.hpp"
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

/// An ordinary user's overlay has to copy each file that has another owner or group. One at the top
/// of a layer suggests that most are such, and a mirror is better at copying everything.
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

const ForeignFiles* ForeignFiles::of(const DraftBackend& draft) {
  return ::geteuid() == 0 ? nullptr : dynamic_cast<const ForeignFiles*>(&draft);
}

void unlock_views(const DraftBackend& draft) {
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    const mode_t mode = draft.real(layer).stat("").mode | S_IRWXU;
    if (draft.view(layer).stat("").mode != mode) draft.view(layer).set_mode("", mode);
  }
}

}  // namespace galley::sandbox
