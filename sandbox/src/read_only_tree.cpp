#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"
#include "system.hpp"
#include "tree_calls.hpp"

namespace galley::sandbox {
namespace {

using system::folder_flags;

Time to_time(const timespec& time) {
  return Time(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

Kind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return Kind::file;
  if (S_ISDIR(mode)) return Kind::folder;
  return S_ISLNK(mode) ? Kind::symlink : Kind::special;
}

/// Forbidden, or on a mount whose server has gone.
bool is_out_of_reach(int failure) {
  return failure == EACCES || failure == EPERM || failure == ENOTCONN || failure == ESTALE;
}

}  // namespace

std::string leaf(std::string_view path) {
  const std::string_view name = name_of(path);
  if (name == "..") throw Error("{} leaves its folder", path);
  return path.empty() ? "." : std::string(name);
}

Stat to_stat(const struct stat& info) {
  constexpr std::uint64_t block = 512;
  return {.kind = kind_of(info.st_mode),
          .mode = static_cast<mode_t>(info.st_mode & ALLPERMS),
          .size = static_cast<std::uint64_t>(info.st_size),
          .inode = info.st_ino,
          .modified = to_time(system::modified_of(info)),
          .changed = to_time(system::changed_of(info)),
          .space = static_cast<std::uint64_t>(info.st_blocks) * block,
          .links = info.st_nlink};
}

ReadOnlyTree::ReadOnlyTree(const std::string& path)
    : folder_(::open(path.c_str(), folder_flags)), path_(path) {
  if (!folder_) throw_errno("cannot open {}", path);
}

bool ReadOnlyTree::is_still_at_path() const {
  struct stat held{};
  struct stat named{};
  if (::fstat(folder_.get(), &held) != 0 || ::stat(path_.c_str(), &named) != 0) return false;
  return held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

std::string ReadOnlyTree::describe(std::string_view path) const {
  return join(path_, path);
}

Fd ReadOnlyTree::walk(std::string_view folder) const {
  if (!folder.empty() && !folder.starts_with('/') && folder.find("..") == std::string_view::npos) {
    Fd found = system::open_below(folder_, std::string(folder));
    if (found || (errno != ENOSYS && errno != ENAMETOOLONG)) return found;
  }
  Fd current(::fcntl(folder_.get(), F_DUPFD_CLOEXEC, 0));
  for (const std::string_view name : components(folder)) {
    if (!current) break;
    current = Fd(::openat(current.get(), leaf(name).c_str(), folder_flags | O_NOFOLLOW));
  }
  return current;
}

Fd ReadOnlyTree::parent(std::string_view path) const {
  return open_folder(parent_of(path));
}

Fd ReadOnlyTree::open_folder(std::string_view path) const {
  Fd folder = walk(path);
  if (!folder) throw_errno("cannot open the folder {}", describe(path));
  return folder;
}

Stat ReadOnlyTree::stat_after_failure(std::string_view path) const {
  if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return {};
  if (is_out_of_reach(errno)) return {.kind = Kind::unreadable};
  throw_errno("cannot examine {}", describe(path));
}

Stat ReadOnlyTree::stat(std::string_view path) const {
  struct stat info{};
  const bool is_at_top = parent_of(path).empty();
  const Fd below = is_at_top ? Fd() : walk(parent_of(path));
  const Fd& folder = is_at_top ? folder_ : below;
  if (!is_at_top && !folder) return stat_after_failure(path);
  const int status = path.empty()
                         ? ::fstat(folder.get(), &info)
                         : ::fstatat(folder.get(), leaf(path).c_str(), &info, AT_SYMLINK_NOFOLLOW);
  return status == 0 ? to_stat(info) : stat_after_failure(path);
}

std::optional<Time> ReadOnlyTree::birth_time(std::string_view path) const {
  const Fd folder = walk(parent_of(path));
  const auto born = folder ? system::birth_of(folder, leaf(path).c_str()) : std::nullopt;
  return born ? std::optional(to_time(*born)) : std::nullopt;
}

Fd ReadOnlyTree::open_file(std::string_view path) const {
  const Fd below = parent_of(path).empty() ? Fd() : parent(path);
  Fd file(::openat((below ? below : folder_).get(), leaf(path).c_str(), read_flags));
  struct stat info{};
  if (!file || ::fstat(file.get(), &info) != 0) throw_errno("cannot read {}", describe(path));
  if (!S_ISREG(info.st_mode)) throw Error("{} is not a regular file", describe(path));
  return filter_ ? filter_->read_file(path, std::move(file)) : std::move(file);
}

std::string ReadOnlyTree::read_link(std::string_view path) const {
  std::array<char, PATH_MAX> target{};
  const ssize_t size =
      ::readlinkat(parent(path).get(), leaf(path).c_str(), target.data(), target.size());
  if (size < 0) throw_errno("cannot read the link {}", describe(path));
  const std::string stored(target.data(), static_cast<size_t>(size));
  return filter_ ? filter_->read_link(stored) : stored;
}

std::vector<std::string> ReadOnlyTree::list(std::string_view path) const {
  const Fd folder = walk(path);
  Fd readable(folder ? ::openat(folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1);
  if (!readable) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || is_out_of_reach(errno)) return {};
    throw_errno("cannot list {}", describe(path));
  }
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::fdopendir(readable.release()), ::closedir);
  if (!stream) throw_errno("cannot list {}", describe(path));
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::vector<Child> ReadOnlyTree::children(std::string_view path) const {
  const ReadOnlyTree folder(walk(path), describe(path));
  if (!folder.folder_) {
    std::ignore = stat_after_failure(path);
    return {};
  }
  std::vector<Child> children;
  for (std::string& name : folder.list("")) {
    struct stat info{};
    const int status = ::fstatat(folder.folder_.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW);
    const Stat stat = status == 0 ? to_stat(info) : folder.stat_after_failure(name);
    if (stat.kind != Kind::absent) children.push_back({std::move(name), stat});
  }
  return children;
}

}  // namespace galley::sandbox
