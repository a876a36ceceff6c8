#include "linux/overlay/upper_layer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <atomic>
#include <exception>
#include <stdexcept>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/parallel.hpp"
#include "galley/sandbox/paths.hpp"
#include "linux/descriptors.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* opaque_attribute = "user.overlay.opaque";
constexpr size_t few_files = 64;
/// More than there may be cores, since freeing a file often waits for the disk.
constexpr size_t removing_threads = 8;

bool is_opaque(const Fd& folder) {
  char value = 0;
  return ::getxattr(path_through(folder).c_str(), opaque_attribute, &value, 1) == 1 && value == 'y';
}

void make_opaque(const Fd& folder) {
  if (::setxattr(path_through(folder).c_str(), opaque_attribute, "y", 1, 0) != 0) {
    throw_errno("cannot mark a folder in the draft");
  }
}

void make_whiteout(const Fd& folder, const std::string& name) {
  if (::mknodat(folder.get(), name.c_str(), S_IFCHR, 0) != 0) {
    throw_errno("cannot record the deletion of {}", name);
  }
}

}  // namespace

bool UpperLayer::is_whiteout(const std::string& path) const {
  struct stat info{};
  const std::string name(name_of(path));
  const Fd folder = upper_.open_folder(parent_of(path));
  return ::fstatat(folder.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISCHR(info.st_mode) && info.st_rdev == 0;
}

void UpperLayer::expand_whiteout(const std::string& folder) const {
  upper_.remove(folder);
  upper_.make_folders(folder);
  make_opaque(upper_.open_folder(folder));
  upper_.set_mode(folder, real_.stat(folder).mode);
}

void UpperLayer::expand_opaque(const std::string& folder) {
  const Fd fd = upper_.open_folder(folder);
  if (!is_opaque(fd)) return;
  has_edits_ = true;
  for (const std::string& name : real_.list(folder)) {
    const std::string path = join(folder, name);
    const Kind kind = upper_.stat(path).kind;
    if (kind == Kind::absent) make_whiteout(fd, name);
    if (kind == Kind::folder) {
      const UnlockedFolder unlocked(upper_, path);
      make_opaque(upper_.open_folder(path));
    }
  }
  if (::removexattr(path_through(fd).c_str(), opaque_attribute) != 0) {
    throw_errno("cannot update {} in the draft", folder);
  }
}

void UpperLayer::scan(const std::string& folder, const DraftBackend::Visitor& visit,
                      const EntryListener& on_entry) {
  const Stat stat = upper_.stat(folder);
  if (stat.kind != Kind::folder) {
    if (on_entry) on_entry(upper_, folder, stat);
    scan_hidden(folder, visit);
    return;
  }
  const UnlockedFolder unlocked(upper_, folder);
  // The overlay may look the folder up meanwhile, and would remember the wrong mode.
  if (unlocked.was_locked()) has_edits_ = true;
  if (on_entry) on_entry(upper_, folder, stat);
  expand_opaque(folder);
  for (const std::string& name : upper_.list(folder)) {
    const std::string path = join(folder, name);
    if (visit(path)) scan(path, visit, on_entry);
  }
}

void UpperLayer::scan_hidden(const std::string& folder, const DraftBackend::Visitor& visit) const {
  for (const std::string& name : real_.list(folder)) {
    const std::string path = join(folder, name);
    if (visit(path)) scan_hidden(path, visit);
  }
}

/// Expands the whiteouts and opaque marks above `path`, so that only its own upper entry decides
/// what the view shows. Returns false if a parent is not a folder in the upper layer.
bool UpperLayer::open_parents(const std::string& path, UnlockedParents& parents) {
  has_edits_ = true;
  std::string folder;
  parents.add(folder);
  for (const std::string_view name : components(parent_of(path))) {
    folder = join(folder, name);
    if (is_whiteout(folder) && real_.stat(path).kind != Kind::absent) expand_whiteout(folder);
    if (upper_.stat(folder).kind != Kind::folder) return false;
    parents.add(folder);
    expand_opaque(folder);
  }
  return true;
}

bool UpperLayer::release(const std::string& path) {
  UnlockedParents parents(upper_, path);
  if (!open_parents(path, parents)) return true;
  const Kind kind = upper_.stat(path).kind;
  if (kind == Kind::folder) {
    const UnlockedFolder unlocked(upper_, path);
    expand_opaque(path);
    if (!upper_.list(path).empty()) return false;
  }
  // The overlay's cache keeps a removed file, so the next refresh would free each one in turn.
  if (kind == Kind::file && ++releases_since_refresh_ > few_files) {
    set_aside(path, std::nullopt);
  } else {
    upper_.remove(path);
  }
  return true;
}

bool UpperLayer::release_unless_written(const std::string& path, const Stat& seen) {
  UnlockedParents parents(upper_, path);
  if (!open_parents(path, parents)) return true;
  const Kind kind = upper_.stat(path).kind;
  if (kind == Kind::absent) return true;
  if (kind == Kind::folder) return release(path);
  set_aside(path, seen);
  return true;
}

void UpperLayer::set_aside(const std::string& path, const std::optional<Stat>& seen) {
  std::string name = fmt::format("released-{}", set_aside_count_++);
  upper_.move(path, work_, name);
  set_aside_.push_back({path, std::move(name), seen});
}

void UpperLayer::restore_written() {
  releases_since_refresh_ = 0;
  std::vector<std::string> settled;
  std::exception_ptr new_failure;
  for (SetAside& file : std::exchange(set_aside_, {})) {
    try {
      if (file.seen) restore_if_written(file.name, file.path, *file.seen);
      settled.push_back(std::move(file.name));
    } catch (const std::runtime_error&) {
      // A lasting fault, such as a full disk, must not keep the user from dropping changes.
      if (!std::exchange(file.has_failed, true)) new_failure = std::current_exception();
      set_aside_.push_back(std::move(file));
      has_edits_ = true;
    }
  }
  remove_set_aside(settled);
  if (new_failure) std::rethrow_exception(new_failure);
}

void UpperLayer::remove_set_aside(const std::vector<std::string>& names) const {
  std::atomic<size_t> next = 0;
  repeat_on_threads(names.size() > few_files ? removing_threads : 1, [&](size_t /*thread*/) {
    const size_t own = next++;
    if (own < names.size()) work_.remove(names[own]);
    return own < names.size();
  });
}

void UpperLayer::restore_if_written(const std::string& name, const std::string& path,
                                    const Stat& seen) {
  const Stat found = work_.stat(name);
  const bool is_as_seen = found.kind == seen.kind && found.mode == seen.mode &&
                          found.size == seen.size && found.modified == seen.modified;
  // A whiteout is a special file. In place of a file that was seen, it is a command's deletion.
  if (is_as_seen || (found.kind == Kind::special && seen.kind == Kind::absent)) return;
  has_edits_ = true;
  UnlockedParents parents(upper_, path);
  // A file that has taken the name since is a later write, and so is the end of its folder.
  if (restore_folder(std::string(parent_of(path)), parents))
    work_.move_over(name, upper_, path, {});
}

/// Makes a folder again that was released after its files. Returns false if something else has its
/// name, as when a command has deleted it.
bool UpperLayer::restore_folder(const std::string& folder, UnlockedParents& parents) {
  const Kind kind = upper_.stat(folder).kind;
  if (kind != Kind::absent) return kind == Kind::folder;
  if (!restore_folder(std::string(parent_of(folder)), parents)) return false;
  upper_.make_folders(folder);
  // Any other mode would be listed as a change.
  if (const Stat real = real_.stat(folder); real.kind == Kind::folder)
    upper_.set_mode(folder, real.mode);
  parents.add(folder);
  return true;
}

void UpperLayer::release_all(const std::string& path) {
  UnlockedParents parents(upper_, path);
  if (open_parents(path, parents)) upper_.remove_all(path);
}

}  // namespace galley::sandbox
