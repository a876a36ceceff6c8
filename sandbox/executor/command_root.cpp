#include "command_root.hpp"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <ranges>
#include <tuple>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"
#include "galley/sandbox/machine.hpp"
#include "galley/sandbox/paths.hpp"

// The gVisor of Debian 12 has neither mount namespaces, remounts nor recursive binds. So a root is
// entered with chroot, and a mount is read-only because its share is. Linux also refuses user
// namespaces to a process in a chroot, which keeps commands from undoing any of this.
namespace galley::sandbox::executor {
namespace {

namespace fs = std::filesystem;
using wire::Mount;
using wire::MountKind;

constexpr const char* roots_folder = "/.galley-roots";
constexpr const char* own_folder = "/.galley";

std::string path_of(const Fd& fd) {
  return fmt::format("/proc/self/fd/{}", fd.get());
}

struct stat stat_of(const Fd& fd) {
  struct stat info{};
  if (::fstat(fd.get(), &info) != 0) throw_errno("cannot examine a mount");
  return info;
}

/// Follows no link, since other commands can put one anywhere. The result may be invalid.
Fd open_without_links(const std::string& folder, std::string_view path) {
  Fd reached(::open(folder.c_str(), O_PATH | O_CLOEXEC));
  for (const std::string_view name : components(path)) {
    reached = Fd(::openat(reached.get(), std::string(name).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!reached || S_ISLNK(stat_of(reached).st_mode)) return {};
  }
  return reached;
}

void bind_path(const std::string& source, const std::string& target) {
  if (::mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr) != 0)
    throw_errno("cannot mount on {}", target);
}

void mount_empty_folder(const std::string& path, unsigned long flags, const char* mode) {
  if (::mount("galley", path.c_str(), "tmpfs", flags | MS_NOSUID | MS_NODEV, mode) != 0)
    throw_errno("cannot cover {}", path);
}

void bind_machine_root(const std::string& root) {
  if (::mount("/", root.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0) return;
  for (const char* path : {"/", "/dev", "/dev/pts", "/dev/shm", "/sys", "/etc/hosts"}) {
    bind_path(path, root + path);
  }
}

/// An empty file or folder may be the mount point of an earlier command.
bool has_content(const std::string& path) {
  std::error_code missing;
  return fs::exists(path, missing) && !fs::is_empty(path, missing);
}

class RootBuilder {
 public:
  explicit RootBuilder(const User& user) : user_(user) {}

  void apply(const Mount& mount, const Fd& source) {
    if (mount.kind == MountKind::link) {
      make_as_user_or_root(mount.target, [&] {
        return ::symlink(mount.source.c_str(), mount.target.c_str()) == 0;
      });
    } else if (mount.kind == MountKind::cover || mount.kind == MountKind::hide) {
      cover(mount, source);
    } else if (mount.kind == MountKind::show || !has_content(mount.target)) {
      show(mount.target, source);
    }
  }

 private:
  /// What is made in a shared folder must be the user's, but only root may write the image.
  void make_as_user_or_root(const std::string& path, const std::function<bool()>& make) const {
    for (const uid_t id : {user_.id, uid_t{0}}) {
      ::setfsgid(id == 0 ? 0 : user_.group);
      ::setfsuid(id);
      std::error_code failure;
      fs::create_directories(parent_of(path), failure);
      const bool is_made = make() || errno == EEXIST;
      ::setfsuid(0);
      ::setfsgid(0);
      if (is_made) return;
    }
  }

  void show(const std::string& target, const Fd& source) {
    if (!source) throw Error("cannot find what belongs at {}", target);
    const struct stat wanted = stat_of(source);
    if (::access(target.c_str(), F_OK) != 0) {
      make_as_user_or_root(target, [&] {
        if (S_ISDIR(wanted.st_mode)) return ::mkdir(target.c_str(), 0755) == 0;
        return static_cast<bool>(Fd(::open(target.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0644)));
      });
    }
    bind_path(path_of(source), target);
    Fd mounted(::open(target.c_str(), O_PATH | O_CLOEXEC));
    const struct stat found = stat_of(mounted);
    if (found.st_dev != wanted.st_dev || found.st_ino != wanted.st_ino)
      throw Error("{} was moved while it was being mounted", target);
    shown_.emplace_back(target, std::move(mounted));
  }

  void cover(const Mount& mount, const Fd& source) const {
    for (const auto& [folder, fd] : shown_ | std::views::reverse) {
      if (!is_within(mount.target, folder)) continue;
      const Fd target = open_without_links(path_of(fd), relative_to(mount.target, folder));
      if (!target) return;
      if (mount.kind == MountKind::cover) {
        if (source) bind_path(path_of(source), path_of(target));
      } else if (S_ISDIR(stat_of(target).st_mode)) {
        // Git would take a readable empty folder for a deletion of what it tracks there.
        mount_empty_folder(path_of(target), MS_RDONLY, "mode=0");
      } else {
        bind_path("/dev/null", path_of(target));
      }
      return;
    }
  }

  const User& user_;
  std::vector<std::pair<std::string, Fd>> shown_;
};

}  // namespace

void prepare_roots() {
  if (::mkdir(roots_folder, 0755) != 0 && errno != EEXIST)
    throw_errno("cannot create {}", roots_folder);
  mount_empty_folder(roots_folder, 0, "mode=0755");
}

RootFolder::RootFolder(wire::Id command) : path_(fmt::format("{}/{}", roots_folder, command)) {
  if (::mkdir(path_.c_str(), 0755) != 0) throw_errno("cannot create {}", path_);
}

RootFolder::~RootFolder() {
  ::umount2(path_.c_str(), MNT_DETACH);
  ::rmdir(path_.c_str());
}

void enter_root(const RootFolder& folder, const wire::Request& request, const User& user) {
  ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr);
  std::vector<Fd> sources;
  for (const Mount& mount : request.mounts) {
    const bool has_source = mount.kind != MountKind::hide && mount.kind != MountKind::link;
    sources.push_back(
        has_source ? open_without_links(std::string(machine_shares_folder), mount.source) : Fd());
  }
  bind_machine_root(folder.path());
  if (::chroot(folder.path().c_str()) != 0 || ::chdir("/") != 0)
    throw_errno("cannot enter the command's root");
  mount_empty_folder(roots_folder, MS_RDONLY, "mode=0");
  mount_empty_folder(own_folder, 0, "mode=0755");
  // Root could otherwise change the kernel's settings, which needs no capability.
  const unsigned long access = user.id == 0 ? MS_RDONLY : 0;
  if (::mount("proc", "/proc", "proc", access | MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0)
    throw_errno("cannot mount /proc");
  RootBuilder builder(user);
  for (size_t index = 0; index < sources.size(); ++index) {
    builder.apply(request.mounts[index], sources[index]);
  }
}

}  // namespace galley::sandbox::executor
