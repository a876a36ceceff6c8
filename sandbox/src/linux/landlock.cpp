#include "linux/landlock.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// Before this version, any file could be truncated.
constexpr long least_version = 3;
constexpr long version_with_scopes = 6;

// Debian 12's headers end before these.
constexpr std::uint64_t truncate_access = 1U << 14U;
constexpr std::uint64_t abstract_socket_and_signal_scopes = 3;
struct RulesetAttributes {
  std::uint64_t handled_files = 0;
  std::uint64_t handled_network = 0;
  std::uint64_t scopes = 0;
};

constexpr std::uint64_t file_access =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | truncate_access;
constexpr std::uint64_t read_access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t device_making =
    LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK;
/// Running a program is reading it.
constexpr std::uint64_t all_access = (truncate_access * 2 - 1) & ~LANDLOCK_ACCESS_FS_EXECUTE;

std::uint64_t access_for(Right right) {
  return right == Right::write ? all_access & ~device_making : read_access;
}

long landlock_version() {
  const long version =
      ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 0) throw_errno("this kernel offers no Landlock");
  if (version < least_version) throw Error("this kernel's Landlock is too old: it needs Linux 6.2");
  return version;
}

class Ruleset {
 public:
  explicit Ruleset(const Rights& rights) : rights_(rights) {
    RulesetAttributes attributes{.handled_files = all_access};
    if (landlock_version() >= version_with_scopes)
      attributes.scopes = abstract_socket_and_signal_scopes;
    fd_ = Fd(static_cast<int>(
        ::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
    if (!fd_) throw_errno("cannot create a Landlock ruleset");
  }

  void allow(const Fd& target, std::uint64_t access) const {
    const landlock_path_beneath_attr rule{.allowed_access = access, .parent_fd = target.get()};
    if (::syscall(SYS_landlock_add_rule, fd_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0)
      throw_errno("cannot add a Landlock rule");
  }

  void grant(const std::string& path, std::uint64_t access) const {
    const std::string inner(relative_to(path, "/"));
    const Kind kind = host_.stat(inner).kind;
    if (kind == Kind::absent || kind == Kind::unreadable || kind == Kind::symlink) return;
    if (kind == Kind::folder && hides_below(rights_, path)) {
      // The folder must be listable, and with it all below.
      allow(host_.open_folder(inner), LANDLOCK_ACCESS_FS_READ_DIR);
      for (const std::string& name : host_.list(inner)) {
        if (!rights_.contains(join(path, name))) grant(join(path, name), access);
      }
      return;
    }
    // By descriptor, so that no command can lead the rule elsewhere with a link.
    const Fd folder = host_.open_folder(parent_of(inner));
    const std::string name = inner.empty() ? "." : std::string(name_of(inner));
    const Fd target(::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (target) allow(target, kind == Kind::folder ? access : access & file_access);
  }

  Fd finish() && { return std::move(fd_); }

 private:
  const Rights& rights_;
  ReadOnlyTree host_{"/"};
  Fd fd_;
};

/// Root keeps the right to edit other users' files in the draft, as under bubblewrap.
bool drop_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return false;
  constexpr unsigned for_files = 1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER;
  const unsigned kept = ::geteuid() == 0 ? sets[0].permitted & for_files : 0;
  sets = {{{.effective = kept, .permitted = kept}, {}}};
  return ::syscall(SYS_capset, &header, sets.data()) == 0;
}

}  // namespace

Rights landlock_rights(const LaunchContext& context, Access access) {
  Rights rights = rights_for(context, access, linux_system_folders());
  rights["/proc"] = Right::read;
  for (const char* name : {"full", "null", "random", "shm", "urandom", "zero"}) {
    rights[join("/dev", name)] = Right::write;
  }
  // `/etc/resolv.conf` is often a link into /run.
  rights.try_emplace(resolve_links("/etc/resolv.conf"), Right::read);
  return rights;
}

Fd landlock_ruleset(const LaunchContext& context, const Rights& rights) {
  Ruleset ruleset(rights);
  for (const auto& [path, right] : rights) {
    if (right == Right::none) continue;
    // There, the path means the draft to a command, and the user's own files to this process.
    const auto place = context.is_relocated ? std::nullopt : locate(context.draft.layers(), path);
    if (!place && std::ranges::count(context.view.writable, path) > 0) {
      // `WritableFolderMoves` makes the renames and links that this leaves out.
      ruleset.grant(path, access_for(right) & ~LANDLOCK_ACCESS_FS_REFER);
    } else if (!place) {
      ruleset.grant(path, access_for(right));
    } else if (place->path.empty()) {
      ruleset.allow(context.draft.view(place->layer).open_folder(""), access_for(right));
    }
  }
  // Python skips a folder that it cannot list, and might import another copy of the project. Once
  // it has found the real file, it fails on reading that.
  for (size_t layer = 0; context.is_relocated && layer < context.draft.layers().size(); ++layer) {
    if (!context.draft.layers()[layer].is_detached)
      ruleset.allow(context.draft.real(layer).open_folder(""), LANDLOCK_ACCESS_FS_READ_DIR);
  }
  return std::move(ruleset).finish();
}

bool enter_landlock(const Fd& ruleset) {
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && drop_capabilities() &&
         ::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0;
}

}  // namespace galley::sandbox
