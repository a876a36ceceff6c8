#include "linux/overlay/renamable_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <map>

#include "galley/sandbox/error.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

/// What it takes to put one folder back as it was.
struct SavedFolder {
  mode_t mode = 0;
  Time modified;
  /// The folder's content is gathered under this name, beside the folder.
  std::string spare_name;
};

using SavedFolders = std::map<std::string, SavedFolder>;

std::string spare_of(const SavedFolders::value_type& folder) {
  return join(parent_of(folder.first), folder.second.spare_name);
}

void move_content_back(const Tree& tree, const SavedFolders::value_type& folder) {
  const std::string spare = spare_of(folder);
  for (const std::string& name : tree.list(spare)) {
    tree.move(join(spare, name), tree, join(folder.first, name));
  }
  tree.remove(spare);
}

void restore_modes_and_times(const Tree& tree, const SavedFolders& folders) {
  for (const auto& [path, saved] : folders | std::views::reverse) {
    const Stat stat = tree.stat(path);
    if (stat.kind != Kind::folder) continue;
    if (stat.modified != saved.modified) tree.set_modified(path, saved.modified);
    if (stat.mode != saved.mode) tree.set_mode(path, saved.mode);
  }
}

void put_folders_back(const Tree& tree, const SavedFolders& folders) {
  for (const auto& folder : folders) {
    move_content_back(tree, folder);
  }
  restore_modes_and_times(tree, folders);
}

Fd open_readable(const Tree& tree, const std::string& folder) {
  Fd readable(::openat(tree.open_folder(folder).get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!readable) throw_errno("cannot open {}", folder);
  return readable;
}

void copy_owner_and_attributes(const Fd& from, const Fd& to) {
  struct stat info{};
  if (::fstat(from.get(), &info) == 0) std::ignore = ::fchown(to.get(), info.st_uid, info.st_gid);
  // A new folder inherits these from its parent.
  ::fremovexattr(to.get(), "system.posix_acl_access");
  ::fremovexattr(to.get(), "system.posix_acl_default");
  system::copy_attributes(from, to);
}

/// Works in three passes. The first two, which take the time and the disk space, change nothing
/// that a command sees. The third only renames, and the log allows that to be taken back.
class FolderRebuilder {
 public:
  FolderRebuilder(const Tree& parent, const std::string& path, const Fd& log)
      : tree_(parent), top_(name_of(path)), prefix_(parent_of(path)), log_(log) {}

  void run(const std::function<void()>& check_wanted) {
    try {
      survey(top_);
      for (const auto& [path, stat] : files_) {
        check_wanted();
        copy_up(path, stat);
      }
      rebuild(top_);
    } catch (const std::exception&) {
      put_folders_back(tree_, folders_);
      throw;
    }
    restore_modes_and_times(tree_, folders_);
  }

 private:
  void require_unmounted(const std::string& path) const {
    struct statx info{};
    const std::string name(name_of(path));
    const Fd folder = tree_.open_folder(parent_of(path));
    if (::statx(folder.get(), name.c_str(), AT_SYMLINK_NOFOLLOW, 0, &info) != 0)
      throw_errno("cannot examine {}", path);
    if ((info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0)
      throw std::system_error(EBUSY, std::generic_category());
  }

  void survey(const std::string& path) {
    require_unmounted(path);
    const Stat stat = tree_.stat(path);
    if (stat.kind != Kind::folder) {
      files_.emplace(path, stat);
      return;
    }
    const SavedFolder& saved = folders_[path] = {
        stat.mode, stat.modified, fmt::format(".galley-rename-{}-{}", stamp_, folders_.size())};
    log_.write(fmt::format("{} {} {} {}{}", saved.mode, saved.modified.time_since_epoch().count(),
                           saved.spare_name, join(prefix_, path), '\0'));
    if ((stat.mode & S_IRWXU) != S_IRWXU) tree_.set_mode(path, stat.mode | S_IRWXU);
    for (const std::string& name : tree_.list(path)) {
      survey(join(path, name));
    }
  }

  void copy_up(const std::string& path, const Stat& stat) {
    if (stat.kind == Kind::file && stat.links > 1) {
      const auto [first, is_first] = first_names_.try_emplace(stat.inode, path);
      if (!is_first) {
        link_again(first->second, path);
        return;
      }
    }
    // Any change of metadata makes the overlay copy a file up, and nothing depends on this one.
    const std::array<timespec, 2> times = {{{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}};
    const std::string name(name_of(path));
    const Fd folder = tree_.open_folder(parent_of(path));
    if (::utimensat(folder.get(), name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) == 0) return;
    // Only a file's owner may set its times. For another's, the rename has the last word.
    if (errno != EPERM && errno != ENOENT) throw_errno("cannot copy {}", path);
  }

  /// The overlay would copy each name of a file up as a file of its own.
  void link_again(const std::string& first, const std::string& path) const {
    const std::string& spare = folders_.at(top_).spare_name;
    const std::string name(name_of(first));
    if (::linkat(tree_.open_folder(parent_of(first)).get(), name.c_str(),
                 tree_.open_folder("").get(), spare.c_str(), 0) != 0) {
      throw_errno("cannot link {}", path);
    }
    tree_.move(spare, tree_, path);
    // A rename between two names of one file leaves both.
    tree_.remove(spare);
  }

  /// Moves a folder's content into a new folder, which then takes its name.
  void rebuild(const std::string& folder) const {
    const std::string spare = spare_of(*folders_.find(folder));
    tree_.make_folders(spare);
    copy_owner_and_attributes(open_readable(tree_, folder), open_readable(tree_, spare));
    tree_.set_mode(spare, folders_.at(folder).mode | S_IRWXU);
    for (const std::string& name : tree_.list(folder)) {
      move_child(join(folder, name), join(spare, name));
    }
    tree_.move(spare, tree_, folder);
  }

  void move_child(const std::string& path, const std::string& target) const {
    try {
      tree_.move(path, tree_, target);
    } catch (const std::system_error& failure) {
      if (failure.code() != std::errc::cross_device_link || !folders_.contains(path)) throw;
      rebuild(path);
      // While it is open, a refresh cannot join the new folder with the real one again.
      const Fd rebuilt = tree_.open_folder(path);
      tree_.move(path, tree_, target);
    }
  }

  const Tree& tree_;
  std::string top_;
  /// This is the path of `tree_` in the overlay.
  std::string prefix_;
  const Fd& log_;
  std::int64_t stamp_ = std::chrono::system_clock::now().time_since_epoch().count();
  SavedFolders folders_;
  std::map<std::string, Stat> files_;
  /// Gives the first path of each file that has several, by its inode.
  std::map<std::uint64_t, std::string> first_names_;
};

SavedFolders read_rename_log(const std::string& file) {
  SavedFolders folders;
  std::ifstream log(file);
  SavedFolder saved;
  std::int64_t modified = 0;
  std::string path;
  while (log >> saved.mode >> modified >> saved.spare_name &&
         std::getline(log.ignore(), path, '\0') && !log.eof()) {
    saved.modified = Time(std::chrono::nanoseconds(modified));
    folders[path] = saved;
  }
  return folders;
}

}  // namespace

void make_renamable(const OverlayFolders& overlay, const std::string& path, const Tree& parent,
                    const std::function<void()>& check_wanted) {
  // Commands run side by side, and an overlay has one log.
  const Fd lock = open_readable(Tree(overlay.top), "");
  if (TEMP_FAILURE_RETRY(::flock(lock.get(), LOCK_EX)) != 0) throw_errno("cannot lock the draft");
  const std::string log_path = overlay.rename_log();
  const auto finish = [&] {
    ::unlink(log_path.c_str());
    // A process that another thread has forked shares the lock, which closing would not end.
    ::flock(lock.get(), LOCK_UN);
  };
  try {
    const Fd log(::open(log_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!log) throw_errno("cannot write {}", log_path);
    FolderRebuilder(parent, path, log).run(check_wanted);
  } catch (const std::exception&) {
    finish();
    throw;
  }
  finish();
}

void recover_rename(const OverlayFolders& overlay, const Tree& view) {
  try {
    put_folders_back(view, read_rename_log(overlay.rename_log()));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The draft must still open, as on a full disk. The review then shows where the files are.
  }
  ::unlink(overlay.rename_log().c_str());
}

}  // namespace galley::sandbox
