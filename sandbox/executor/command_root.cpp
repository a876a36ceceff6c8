#include "command_root.hpp"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <ranges>
#include <utility>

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

struct stat stat_of(const Fd& fd) {
  struct stat info{};
  if (::fstat(fd.get(), &info) != 0) throw_errno("cannot examine a mount");
  return info;
}

/// A file or folder that is held open, so that no command can put another in its place.
struct Held {
  Fd fd;
  Fd parent;
  std::string name;

  explicit operator bool() const { return static_cast<bool>(fd); }
  bool is_folder() const { return S_ISDIR(stat_of(fd).st_mode); }

  /// gVisor's `mount` does not follow a link at the end of a path, such as a descriptor's.
  std::string path() const {
    return is_folder() ? fmt::format("/proc/self/fd/{}/.", fd.get())
                       : fmt::format("/proc/self/fd/{}/{}", parent.get(), name);
  }

  bool is_same_as(const Held& other) const {
    const struct stat own = stat_of(fd);
    const struct stat others = stat_of(other.fd);
    return own.st_dev == others.st_dev && own.st_ino == others.st_ino;
  }
};

/// Follows no link in `path`, since other commands can put one anywhere. The result may be invalid.
Held hold(const std::string& folder, std::string_view path = "") {
  Held held{.fd = Fd(::open(folder.c_str(), O_PATH | O_CLOEXEC))};
  for (const std::string_view name : components(path)) {
    held.parent = std::exchange(held.fd, Fd());
    held.name = name;
    held.fd = Fd(::openat(held.parent.get(), held.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!held || S_ISLNK(stat_of(held.fd).st_mode)) return {};
  }
  return held;
}

void require_mounted(const Held& source, const Held& found, const std::string& target) {
  if (!found || !found.is_same_as(source))
    throw Error("{} was moved while it was being mounted", target);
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

/// All commands have one user, so each could otherwise read what is typed on another's terminal.
/// The gVisor of Debian 12 has only one set of terminals, and answers ENODEV.
void mount_own_terminals() {
  if (::mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666") != 0 &&
      errno != ENODEV)
    throw_errno("cannot mount /dev/pts");
}

/// An empty file or folder may be the mount point of an earlier command.
bool image_has(const std::string& path) {
  if (name_of(parent_of(path)) == "bin" && program_on_path(name_of(path))) return true;
  std::error_code missing;
  return fs::exists(path, missing) && !fs::is_empty(path, missing);
}

class RootBuilder {
 public:
  explicit RootBuilder(const User& user) : user_(user) {}

  void apply(const Mount& mount, const Held& source) {
    const bool can_yield =
        mount.kind == MountKind::show_if_absent || mount.kind == MountKind::link_if_absent;
    if (can_yield && image_has(mount.target)) return;
    if (mount.kind == MountKind::link || mount.kind == MountKind::link_if_absent) {
      make_as_user_or_root(
          mount.target, [&] { return ::symlink(mount.source.c_str(), mount.target.c_str()) == 0; });
    } else if (mount.kind == MountKind::cover || mount.kind == MountKind::hide) {
      cover(mount, source);
    } else {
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

  void show(const std::string& target, const Held& source) {
    if (!source) throw Error("cannot find what belongs at {}", target);
    if (::access(target.c_str(), F_OK) != 0) {
      make_as_user_or_root(target, [&] {
        if (source.is_folder()) return ::mkdir(target.c_str(), 0755) == 0;
        return static_cast<bool>(Fd(::open(target.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0644)));
      });
    }
    bind_path(source.path(), source.is_folder() ? target + "/." : target);
    Held mounted = hold(target);
    require_mounted(source, mounted, target);
    if (source.is_folder()) shown_.emplace_back(target, std::move(mounted));
  }

  void cover(const Mount& mount, const Held& source) const {
    for (const auto& [folder, top] : shown_ | std::views::reverse) {
      if (!is_within(mount.target, folder)) continue;
      const std::string_view below = relative_to(mount.target, folder);
      const Held target = hold(top.path(), below);
      if (!target) return;
      if (mount.kind == MountKind::hide && target.is_folder()) {
        // Git would take a readable empty folder for a deletion of what it tracks there.
        return mount_empty_folder(target.path(), MS_RDONLY, "mode=0");
      }
      const Held nothing = mount.kind == MountKind::hide ? hold("/dev", "null") : Held();
      const Held& covering = nothing ? nothing : source;
      if (!covering) throw Error("cannot find what belongs at {}", mount.target);
      bind_path(covering.path(), target.path());
      return require_mounted(covering, hold(top.path(), below), mount.target);
    }
  }

  const User& user_;
  std::vector<std::pair<std::string, Held>> shown_;
};

}  // namespace

std::optional<std::string> program_on_path(std::string_view name) {
  return find_program(std::string(name), {{"PATH", std::getenv("PATH")}});
}

void prepare_roots() {
  // Podman leaves the top folder read-only even to its owner, who has no capability to ignore that.
  ::chmod("/", 0755);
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
  std::vector<Held> sources;
  for (const Mount& mount : request.mounts) {
    const bool has_source = wire::needs_share(mount.kind);
    sources.push_back(has_source ? hold(std::string(machine_shares_folder), mount.source) : Held());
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
  if (request.terminal_settings.empty()) mount_own_terminals();
  RootBuilder builder(user);
  for (size_t index = 0; index < sources.size(); ++index) {
    builder.apply(request.mounts[index], sources[index]);
  }
}

}  // namespace galley::sandbox::executor
