#include "linux/seccomp/rename_calls.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "linux/overlay/renamable_folder.hpp"

namespace galley::sandbox {
namespace {

/// A path as a call gives it, with the descriptor that it starts from.
struct PathArgument {
  int start = AT_FDCWD;
  std::string path;
};

/// `position` is 0 for the old name and 1 for the new.
PathArgument path_argument(const PendingSyscall& pending, RenameCall form, size_t position) {
  PathArgument argument = form == RenameCall::rename ? PathArgument{.path = pending.text(position)}
                                                     : PathArgument{pending.integer(2 * position),
                                                                    pending.text(2 * position + 1)};
  while (argument.path.ends_with('/')) {
    argument.path.pop_back();
  }
  return argument;
}

bool names_folder(const PendingSyscall& pending, const PathArgument& argument) {
  const std::string_view name = name_of(argument.path);
  if (name.empty() || name == "." || name == "..") return false;
  struct stat info{};
  const Fd file = pending.resolve(argument.start, argument.path, false);
  return ::fstat(file.get(), &info) == 0 && S_ISDIR(info.st_mode);
}

bool is_on_overlay(const Fd& file) {
  struct statfs info{};
  return ::fstatfs(file.get(), &info) == 0 && info.f_type == OVERLAYFS_SUPER_MAGIC;
}

/// Whether the overlay takes any of a folder from a lower layer. `shown` is what the view shows.
bool has_lower_part(const Binding& overlay, const std::string& path, const Stat& shown) {
  const Stat upper = ReadOnlyTree(OverlayFolders::around(overlay.source).upper()).stat(path);
  if (upper.kind != Kind::folder) return true;
  // A merged folder reports one link. So does every folder on Btrfs.
  if (shown.links != 1) return false;
  return upper.links != 1 || ReadOnlyTree(overlay.target).stat(path).kind == Kind::folder;
}

}  // namespace

/// One of a rename's two names, in the command's own mounts.
struct FolderRenames::Operand {
  Operand(const PendingSyscall& pending, const PathArgument& argument)
      : name(name_of(argument.path)),
        parent(pending.resolve(argument.start,
                               argument.path.substr(0, argument.path.size() - name.size()), true),
               ""),
        stat(parent.stat(name)) {
    const Fd folder = parent.open_folder("");
    location = join(location_of(folder), name);
    mount = mount_id_of(folder);
    is_changeable = is_on_overlay(folder) && ::faccessat(folder.get(), ".", W_OK, 0) == 0;
  }

  /// Tells the common failures in advance, so that no folder is copied for nothing.
  bool can_move_to(const Operand& target, unsigned flags) const {
    if (!is_changeable || !target.is_changeable || mount != target.mount) return false;
    if (is_within(location, target.location) || is_within(target.location, location)) return false;
    if (flags == RENAME_EXCHANGE) return target.stat.kind != Kind::absent;
    if (target.stat.kind == Kind::absent) return flags == 0 || flags == RENAME_NOREPLACE;
    return flags == 0 && target.stat.kind == Kind::folder;
  }

  std::string name;
  Tree parent;
  Stat stat;
  std::string location;
  std::optional<std::uint64_t> mount;
  bool is_changeable = false;
};

std::optional<RenameCall> rename_call_named(std::string_view name) {
  if (name == "rename") return RenameCall::rename;
  if (name == "renameat") return RenameCall::renameat;
  if (name == "renameat2") return RenameCall::renameat2;
  return std::nullopt;
}

FolderRenames::FolderRenames(const DraftBackend& draft, const MountPlan& plan)
    : bindings_(plan.bindings) {
  std::set<std::string> views;
  for (size_t layer = 0; draft.name() == "overlay" && layer < draft.layers().size(); ++layer) {
    views.insert(draft.view_path(layer));
  }
  for (const PrivateCache& cache : draft.caches()) {
    // A cache that the user does not have yet is a plain folder.
    if (OverlayFolders::around(cache.private_path).view() == cache.private_path)
      views.insert(cache.private_path);
  }
  for (const Binding& binding : bindings_) {
    if (binding.writable && views.contains(binding.source)) writable_views_.insert(binding.source);
  }
}

void FolderRenames::prepare(const PendingSyscall& pending, RenameCall form) const {
  const auto flags = static_cast<unsigned>(form == RenameCall::renameat2 ? pending.integer(4) : 0);
  std::optional<Operand> source;
  std::optional<Operand> target;
  try {
    const PathArgument old_name = path_argument(pending, form, 0);
    if (flags != RENAME_EXCHANGE && !names_folder(pending, old_name)) return;
    source.emplace(pending, old_name);
    target.emplace(pending, path_argument(pending, form, 1));
  } catch (const std::exception&) {
    // The kernel has the right error for a bad argument.
    return;
  }
  if (!source->can_move_to(*target, flags)) return;
  if (flags == 0 && !target->parent.list(target->name).empty()) fail_call(ENOTEMPTY);
  prepare_folder(pending, *source);
  if (flags == RENAME_EXCHANGE) prepare_folder(pending, *target);
}

void FolderRenames::prepare_folder(const PendingSyscall& pending, const Operand& folder) const {
  if (folder.stat.kind != Kind::folder) return;
  // A later binding covers an earlier one.
  const auto binding = std::find_if(bindings_.rbegin(), bindings_.rend(), [&](const Binding& each) {
    return is_within(folder.location, each.target);
  });
  if (binding == bindings_.rend() || !writable_views_.contains(binding->source)) return;
  const std::string path(relative_to(folder.location, binding->target));
  if (path.empty() || !has_lower_part(*binding, path, folder.stat)) return;
  make_renamable(OverlayFolders::around(binding->source), path, folder.parent,
                 [&] { pending.require_waiting(); });
}

}  // namespace galley::sandbox
