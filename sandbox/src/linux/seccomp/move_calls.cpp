#include "linux/seccomp/move_calls.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

struct NameInFolder {
  Fd folder;
  std::string name;
};

/// `position` is 0 for the old name and 1 for the new. Returns nothing for a bad argument, for
/// which the kernel has the right error.
std::optional<NameInFolder> name_in_folder(const PendingSyscall& pending, bool takes_folders,
                                           size_t position) {
  try {
    const std::string path = pending.text(takes_folders ? 2 * position + 1 : position);
    const size_t last = path.find_last_not_of('/');
    if (last == std::string::npos) return std::nullopt;
    const size_t start = path.rfind('/', last) + 1;
    const int from = takes_folders ? pending.integer(2 * position) : AT_FDCWD;
    return NameInFolder{pending.resolve(from, path.substr(0, start), true), path.substr(start)};
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

/// A link is never followed here, since it could lead out of the folder.
bool link_without_following(const NameInFolder& from, const NameInFolder& to, int flags) {
  struct stat info{};
  if ((flags & ~AT_SYMLINK_FOLLOW) != 0 || from.name.ends_with('/')) return false;
  if (::fstatat(from.folder.get(), from.name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0 ||
      (flags != 0 && S_ISLNK(info.st_mode)))
    return false;
  require_success(
      ::linkat(from.folder.get(), from.name.c_str(), to.folder.get(), to.name.c_str(), 0) == 0);
  return true;
}

}  // namespace

WritableFolderMoves::WritableFolderMoves(const LaunchContext& context, const Rights& rights)
    : rights_(rights) {
  if (context.policy.confiner != Confiner::landlock) return;
  for (const std::string& path : context.view.writable) {
    std::error_code unknown;
    if (right_at(rights, path) == Right::write && std::filesystem::is_directory(path, unknown))
      folders_.push_back(path);
  }
}

/// This allows no more than Landlock, which keeps the names in a folder above a hidden path fixed.
bool WritableFolderMoves::may_change(const Fd& folder) const {
  const std::string path = location_of(folder);
  if (hides_below(rights_, path)) return false;
  const auto nearest = nearest_right(rights_, path);
  return nearest != rights_.end() && std::ranges::count(folders_, nearest->first) > 0;
}

bool WritableFolderMoves::carry_out(const PendingSyscall& pending, std::string_view call) const {
  if (!is_needed()) return false;
  const bool takes_folders = call != "rename" && call != "link";
  const auto from = name_in_folder(pending, takes_folders, 0);
  if (!from || !may_change(from->folder)) return false;
  const auto to = name_in_folder(pending, takes_folders, 1);
  if (!to || !may_change(to->folder)) return false;
  const int flags = call == "renameat2" || call == "linkat" ? pending.integer(4) : 0;
  if (call.starts_with("link")) return link_without_following(*from, *to, flags);
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) return false;
  require_success(::renameat2(from->folder.get(), from->name.c_str(), to->folder.get(),
                              to->name.c_str(), static_cast<unsigned>(flags)) == 0);
  return true;
}

}  // namespace galley::sandbox
