#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "galley/sandbox/paths.hpp"
#include "linux/seccomp/filter.hpp"
#include "linux/seccomp/guarded_calls.hpp"

namespace galley::sandbox {
namespace {

enum class Metadata : std::uint8_t { mode, owner, times };

/// Gives the position of each of a call's arguments.
struct Signature {
  int number;
  Metadata metadata;
  std::optional<size_t> descriptor;
  std::optional<size_t> path;
  size_t value;
  std::optional<size_t> flags;
  bool follows_link = true;
};

constexpr auto signatures = std::to_array<Signature>({
    {SYS_fchmod, Metadata::mode, 0, {}, 1},
    {SYS_fchmodat, Metadata::mode, 0, 1, 2},
    {fchmodat2_number, Metadata::mode, 0, 1, 2, 3},
    {SYS_fchown, Metadata::owner, 0, {}, 1},
    {SYS_fchownat, Metadata::owner, 0, 1, 2, 4},
    {SYS_utimensat, Metadata::times, 0, 1, 2, 3},
#ifdef __x86_64__
    {SYS_chmod, Metadata::mode, {}, 0, 1},
    {SYS_chown, Metadata::owner, {}, 0, 1},
    {SYS_lchown, Metadata::owner, {}, 0, 1, {}, false},
#endif
});

Fd open_target(const PendingSyscall& pending, const Signature& signature) {
  const int flags = signature.flags ? pending.integer(*signature.flags) : 0;
  const bool has_path = signature.path && pending.argument(*signature.path) != 0;
  const std::string path = has_path ? pending.text(*signature.path) : "";
  if (has_path && path.empty() && (flags & AT_EMPTY_PATH) == 0) fail_call(ENOENT);
  return pending.resolve(signature.descriptor ? pending.integer(*signature.descriptor) : AT_FDCWD,
                         path, signature.follows_link && (flags & AT_SYMLINK_NOFOLLOW) == 0);
}

bool set_times(const PendingSyscall& pending, size_t index, const Fd& target) {
  std::array<timespec, 2> times = {{{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}}};
  if (pending.argument(index) != 0)
    std::memcpy(times.data(), pending.bytes(index, sizeof times).data(), sizeof times);
  return ::utimensat(target.get(), "", times.data(), AT_EMPTY_PATH) == 0;
}

}  // namespace

void change_metadata(const PendingSyscall& pending, const Rights& rights) {
  const auto* signature = std::ranges::find(signatures, pending.number(), &Signature::number);
  if (signature == signatures.end()) fail_call(ENOSYS);
  const Fd target = open_target(pending, *signature);
  const std::string location = location_of(target);
  const bool is_device = parent_of(location) == "/dev";
  if (is_device || right_at(rights, location) != Right::write) fail_call(EACCES);

  const auto value = static_cast<unsigned>(pending.argument(signature->value));
  switch (signature->metadata) {
    case Metadata::mode:
      require_success(::chmod(path_through(target).c_str(), value) == 0);
      break;
    case Metadata::owner: {
      const auto group = static_cast<gid_t>(pending.argument(signature->value + 1));
      require_success(::fchownat(target.get(), "", value, group, AT_EMPTY_PATH) == 0);
      break;
    }
    case Metadata::times:
      require_success(set_times(pending, signature->value, target));
      break;
  }
}

}  // namespace galley::sandbox
