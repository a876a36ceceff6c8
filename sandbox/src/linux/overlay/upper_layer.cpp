#include "linux/overlay/upper_layer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <atomic>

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

std::string name_when_set_aside(size_t position) {
  return fmt::format("released-{}", position);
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
  upper_.move(path, work_, name_when_set_aside(set_aside_.size()));
  set_aside_.push_back({path, seen});
}

void UpperLayer::restore_written() {
  releases_since_refresh_ = 0;
  const std::vector<SetAside> files = std::exchange(set_aside_, {});
  size_t position = 0;
  for (const auto& [path, seen] : files) {
    const std::string name = name_when_set_aside(position++);
    if (seen) restore_if_written(name, path, *seen);
  }
  std::atomic<size_t> next = 0;
  repeat_on_threads(files.size() > few_files ? removing_threads : 1, [&](size_t /*thread*/) {
    const size_t own = next++;
    if (own < files.size()) work_.remove(name_when_set_aside(own));
    return own < files.size();
  });
}

void UpperLayer::restore_if_written(const std::string& name, const std::string& path,
                                    const Stat& seen) {
  const Stat found = work_.stat(name);
  const bool is_as_seen = found.kind == seen.kind && found.mode == seen.mode &&
                          found.size == seen.size && found.modified == seen.modified;
  // A whiteout is a special file.
  if (is_as_seen || found.kind == Kind::special) return;
  const UnlockedParents parents(upper_, path);
  upper_.make_folders(parent_of(path));
  // A file that has taken the name since is a later write.
  work_.move_over(name, upper_, path, {});
  has_edits_ = true;
}

void UpperLayer::release_all(const std::string& path) {
  UnlockedParents parents(upper_, path);
  if (open_parents(path, parents)) upper_.remove_all(path);
}

}  // namespace galley::sandbox
