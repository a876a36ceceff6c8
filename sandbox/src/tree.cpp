#include "galley/sandbox/tree.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "system.hpp"
#include "tree_calls.hpp"

namespace galley::sandbox {
namespace {

constexpr int create_flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;

mode_t read_umask() noexcept {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return mask;
}

// Read before any thread starts, since reading it means changing it.
const mode_t process_umask = read_umask();

/// The argument of `utimensat` that sets only the modification time.
std::array<timespec, 2> modified_at(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {{{.tv_sec = 0, .tv_nsec = UTIME_OMIT},
           {.tv_sec = seconds.time_since_epoch().count(), .tv_nsec = (time - seconds).count()}}};
}

void inherit(const Fd& replaced, const Fd& replacement) {
  struct stat old{};
  if (::fstat(replaced.get(), &old) != 0 || !S_ISREG(old.st_mode)) return;
  // Only root may give a file away, but a member of its group may keep that.
  if (::fchown(replacement.get(), old.st_uid, old.st_gid) != 0)
    std::ignore = ::fchown(replacement.get(), static_cast<uid_t>(-1), old.st_gid);
  system::copy_attributes(replaced, replacement);
  ::fchmod(replacement.get(), old.st_mode & ALLPERMS);
}

/// A rename changes the ctime, as does replacing another name of the file.
bool looks_like(const Fd& folder, const char* name, Stat expected, bool compares_inode) {
  struct stat info{};
  const Stat found =
      ::fstatat(folder.get(), name, &info, AT_SYMLINK_NOFOLLOW) == 0 ? to_stat(info) : Stat();
  expected.changed = found.changed;
  if (!compares_inode) expected.inode = found.inode;
  return found == expected;
}

/// A check before a rename leaves a moment in which another process's write would be lost. So this
/// exchanges the two files, checks the old one again, and exchanges them back if it has changed.
bool rename_over(const Fd& folder, const char* name, const Fd& new_folder, const char* new_name,
                 const Stat& replaced) {
  const bool exchanges = replaced.kind != Kind::absent;
  const auto refuse = [] {
    errno = EBUSY;
    return false;
  };
  if (!looks_like(new_folder, new_name, replaced, true)) return refuse();
  // The last event of an exchange is on its first name, and file watchers must see that arrive.
  if (exchanges ? !system::exchange(new_folder, new_name, folder, name)
                : !system::rename_to_free_name(folder, name, new_folder, new_name)) {
    if (errno == EEXIST || errno == ENOENT) return refuse();
    // Network file systems have only the plain call.
    return ::renameat(folder.get(), name, new_folder.get(), new_name) == 0;
  }
  // An overlay may give the file another inode when it copies that up for the exchange.
  if (!exchanges || looks_like(folder, name, replaced, false)) return true;
  system::exchange(new_folder, new_name, folder, name);
  return refuse();
}

/// A temporary name that is removed unless it has been renamed.
class Temporary {
 public:
  Temporary(const Fd& folder, const WriteOptions& options) : folder_(folder), options_(options) {
    ::unlinkat(folder_.get(), name(), 0);
  }
  ~Temporary() { ::unlinkat(folder_.get(), name(), 0); }
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  const char* name() const { return options_.temporary.c_str(); }

  bool replace(const std::string& target) const {
    if (options_.modified) {
      ::utimensat(folder_.get(), name(), modified_at(*options_.modified).data(),
                  AT_SYMLINK_NOFOLLOW);
    }
    if (options_.replaces)
      return rename_over(folder_, name(), folder_, target.c_str(), *options_.replaces);
    return ::renameat(folder_.get(), name(), folder_.get(), target.c_str()) == 0;
  }

 private:
  const Fd& folder_;
  const WriteOptions& options_;
};

}  // namespace

mode_t with_umask(mode_t mode) {
  return mode & ~process_umask;
}

Tree Tree::create(const std::string& path) {
  std::filesystem::create_directories(path);
  return Tree(path);
}

void Tree::write_file(std::string_view path, const std::function<void(const Fd&)>& fill,
                      const WriteOptions& options) const {
  const Fd folder = parent(path);
  const Temporary temporary(folder, options);
  const Fd replaced(::openat(folder.get(), leaf(path).c_str(), read_flags));
  // Private until the final mode is set, in case that is a private one.
  const mode_t first_mode = options.mode || replaced ? 0600 : 0666;
  const Fd file(::openat(folder.get(), temporary.name(), create_flags, first_mode));
  if (!file) throw_errno("cannot write {}", describe(path));
  try {
    if (filter_) {
      filter_->write_file(path, fill, file);
    } else {
      fill(file);
    }
  } catch (const std::system_error& failure) {
    throw std::system_error(failure.code(), "cannot write " + describe(path));
  }
  if (replaced) inherit(replaced, file);
  const bool ready = (!options.mode || ::fchmod(file.get(), *options.mode) == 0) &&
                     (!options.durable || ::fsync(file.get()) == 0);
  if (!ready || !temporary.replace(leaf(path))) throw_errno("cannot write {}", describe(path));
}

void Tree::write_link(std::string_view path, const std::string& target,
                      const WriteOptions& options) const {
  const Fd folder = parent(path);
  const Temporary temporary(folder, options);
  const std::string stored = filter_ ? filter_->write_link(path, target) : target;
  if (::symlinkat(stored.c_str(), folder.get(), temporary.name()) != 0 ||
      !temporary.replace(leaf(path))) {
    throw_errno("cannot create the link {}", describe(path));
  }
}

bool Tree::create_exclusive(std::string_view path, std::string_view content) const {
  const Fd file(::openat(parent(path).get(), leaf(path).c_str(), create_flags, 0666));
  if (!file && errno == EEXIST) return false;
  if (!file) throw_errno("cannot create {}", describe(path));
  try {
    file.write(content);
  } catch (const std::system_error&) {
    remove(path);
    throw;
  }
  return true;
}

Fd Tree::create_file(std::string_view path) const {
  Fd file(::openat(parent(path).get(), leaf(path).c_str(), create_flags, 0600));
  if (!file) throw_errno("cannot create {}", describe(path));
  return file;
}

void Tree::make_folders(std::string_view path) const {
  if (walk(path)) return;
  if (path.empty()) throw_errno("cannot open {}", describe(""));
  make_folders(parent_of(path));
  if (::mkdirat(parent(path).get(), leaf(path).c_str(), 0777) == 0) return;
  const int failure = errno;
  // Another thread or a command may have made the folder meanwhile.
  if (failure == EEXIST && walk(path)) return;
  errno = failure;
  throw_errno("cannot create the folder {}", describe(path));
}

void Tree::set_mode(std::string_view path, mode_t mode) const {
  // "." would need the very permission that the top may have lost.
  const bool is_set = path.empty() ? system::set_mode(folder_, mode)
                                   : ::fchmodat(parent(path).get(), leaf(path).c_str(), mode,
                                                AT_SYMLINK_NOFOLLOW) == 0;
  if (!is_set) throw_errno("cannot change the mode of {}", describe(path));
}

void Tree::give_to_folder_owner(std::string_view path) const {
  if (::geteuid() != 0) return;
  const Fd folder = parent(path);
  struct stat info{};
  if (::fstat(folder.get(), &info) != 0) return;
  std::ignore =
      ::fchownat(folder.get(), leaf(path).c_str(), info.st_uid, info.st_gid, AT_SYMLINK_NOFOLLOW);
}

void Tree::set_modified(std::string_view path, Time time) const {
  const auto times = modified_at(time);
  if (::utimensat(parent(path).get(), leaf(path).c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0) {
    throw_errno("cannot set the time of {}", describe(path));
  }
}

void Tree::move(std::string_view path, const Tree& to, std::string_view new_path) const {
  if (::renameat(parent(path).get(), leaf(path).c_str(), to.parent(new_path).get(),
                 leaf(new_path).c_str()) != 0) {
    throw_errno("cannot move {} to {}", describe(path), to.describe(new_path));
  }
}

bool Tree::move_over(std::string_view path, const Tree& to, std::string_view new_path,
                     const Stat& replaced) const {
  if (rename_over(parent(path), leaf(path).c_str(), to.parent(new_path), leaf(new_path).c_str(),
                  replaced))
    return true;
  if (errno == EBUSY) return false;
  throw_errno("cannot move {} to {}", describe(path), to.describe(new_path));
}

void Tree::write_hard_link(std::string_view path, std::string_view source,
                           const WriteOptions& options) const {
  const Fd folder = parent(path);
  const Temporary temporary(folder, options);
  if (::linkat(parent(source).get(), leaf(source).c_str(), folder.get(), temporary.name(), 0) !=
          0 ||
      !temporary.replace(leaf(path)))
    throw_errno("cannot link {}", describe(path));
}

void Tree::flush() const {
  const Fd folder(::openat(folder_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || !system::flush(folder)) throw_errno("cannot flush {}", path());
}

void Tree::remove(std::string_view path) const {
  const Kind kind = stat(path).kind;
  if (kind == Kind::absent) return;
  const int flags = kind == Kind::folder ? AT_REMOVEDIR : 0;
  if (::unlinkat(parent(path).get(), leaf(path).c_str(), flags) != 0) {
    throw_errno("cannot remove {}", describe(path));
  }
}

void Tree::remove_all(std::string_view path) const {
  const Stat info = stat(path);
  if (info.kind == Kind::folder) {
    if ((info.mode & S_IRWXU) != S_IRWXU) set_mode(path, S_IRWXU);
    for (const std::string& name : list(path)) {
      remove_all(join(path, name));
    }
  }
  remove(path);
}

}  // namespace galley::sandbox
