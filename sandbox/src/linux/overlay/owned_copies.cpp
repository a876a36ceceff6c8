#include "linux/overlay/owned_copies.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "unlocked.hpp"

namespace galley::sandbox {
namespace {

/// Each copy takes its room in every session, and a `stat` call in every refresh.
constexpr std::uint64_t copied_bytes_limit = std::uint64_t{256} << 20;
constexpr size_t copied_paths_limit = 20'000;

/// A file can change again within a tick and keep its metadata, so a fresh one matches nothing.
Stat to_remember(Stat stat) {
  if (stat.changed + clock_tick > std::chrono::system_clock::now()) stat.changed = {};
  return stat;
}

}  // namespace

OwnedCopies::OwnedCopies(const OverlayFolders& overlay, const std::string& real_path,
                         std::vector<std::string> hidden)
    : real_(real_path),
      storage_(overlay.top),
      copies_(Tree::create(overlay.copies())),
      hidden_(std::move(hidden)) {
  adopt_folders("");
}

/// An earlier process's folders are all that Galley needs to write files there again.
void OwnedCopies::adopt_folders(const std::string& folder) {
  copies_.set_mode(folder, S_IRWXU);
  for (const auto& [name, stat] : copies_.children(folder)) {
    const std::string path = join(folder, name);
    if (stat.kind == Kind::folder) {
      copied_[path] = {.kind = Kind::folder};
      adopt_folders(path);
    } else {
      copies_.remove(path);
    }
  }
}

bool OwnedCopies::add(const std::string& path, int depth) {
  const std::lock_guard lock(mutex_);
  const size_t count = copied_.size();
  for (std::string_view above = parent_of(path); !above.empty(); above = parent_of(above)) {
    visit_path(std::string(above), 0);
  }
  visit_path(path, depth);
  return copied_.size() != count;
}

bool OwnedCopies::update() {
  const std::lock_guard lock(mutex_);
  std::map<std::string, Stat> outdated;
  for (const auto& [path, seen] : copied_) {
    if (const Stat real = real_.stat(path); real != seen) outdated.emplace(path, real);
  }
  for (const auto& [path, real] : outdated) {
    const auto copied = copied_.find(path);
    if (copied == copied_.end()) continue;
    if (real.kind == Kind::folder && copied->second.kind == Kind::folder) {
      copied->second = to_remember(real);
      match_folder(path);
    } else {
      drop(path);
    }
    visit_path(path, 1);
  }
  return !outdated.empty();
}

void OwnedCopies::visit_path(const std::string& path, int depth) {
  if (real_.stat(parent_of(path)).kind != Kind::folder) return;
  try {
    visit(real_.open_folder(parent_of(path)), path, depth);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it has just been removed.
  }
}

void OwnedCopies::visit(const Fd& parent, const std::string& path, int depth) {
  struct stat info{};
  const std::string name = path.empty() ? "." : std::string(name_of(path));
  if (::fstatat(parent.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) return;
  try {
    if (should_copy(parent, path, info)) copy(path);
    if (!S_ISDIR(info.st_mode) || depth == 0) return;
    const Fd folder = real_.open_folder(path);
    for (const std::string& child : real_.list(path)) {
      visit(folder, join(path, child), depth - 1);
    }
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // Without its copy the real file shows. A command that fails to change it is told why.
  }
}

bool OwnedCopies::should_copy(const Fd& parent, const std::string& path,
                              const struct stat& info) const {
  const bool is_owner = info.st_uid == ::geteuid();
  if (is_owner && info.st_gid == ::getegid()) return false;
  if (path.empty() || copied_.contains(path) || is_within_any(join(real_.path(), path), hidden_))
    return false;
  const auto may_write = [&](const std::string& name) {
    return ::faccessat(parent.get(), name.c_str(), W_OK, 0) == 0;
  };
  const std::string name(name_of(path));
  if (S_ISDIR(info.st_mode)) return is_owner || may_write(name);
  if (copied_.size() >= copied_paths_limit ||
      bytes_ + static_cast<std::uint64_t>(info.st_size) > copied_bytes_limit)
    return false;
  // A file that the user cannot write can still be renamed, which also copies it up.
  if (S_ISLNK(info.st_mode)) return may_write(".");
  const bool is_git_object = dot_git_prefix(path) && (info.st_mode & S_IWUSR) == 0;
  return S_ISREG(info.st_mode) && !is_git_object && (is_owner || may_write(name) || may_write("."));
}

void OwnedCopies::copy(const std::string& path) {
  const std::string parent(parent_of(path));
  if (!parent.empty() && !copied_.contains(parent)) copy(parent);
  const Stat real = to_remember(real_.stat(path));
  if (real.kind != Kind::folder && real.kind != Kind::file && real.kind != Kind::symlink) return;
  {
    const UnlockedParents unlocked(copies_, path);
    copy_content(path, real);
  }
  copied_[path] = real;
  if (real.kind == Kind::folder) {
    match_folder(path);
  } else {
    bytes_ += real.size;
  }
  match_folder(parent);
}

/// A file is made outside the layer, where no command sees it half written.
void OwnedCopies::copy_content(const std::string& path, const Stat& real) const {
  if (real.kind == Kind::folder) {
    copies_.make_folders(path);
    return;
  }
  constexpr const char* incoming = "incoming";
  const WriteOptions options{.mode = real.mode, .modified = real.modified};
  if (real.kind == Kind::symlink) {
    storage_.write_link(incoming, real_.read_link(path), options);
  } else {
    const Fd source = real_.open_file(path);
    storage_.write_file(incoming, [&](const Fd& file) { file.copy_from(source); }, options);
  }
  storage_.move(incoming, copies_, path);
}

/// The view takes a folder's mode and time from the highest layer that has it.
void OwnedCopies::match_folder(const std::string& path) const {
  const auto real = copied_.find(path);
  if (real == copied_.end()) return;
  const UnlockedParents unlocked(copies_, path);
  copies_.set_modified(path, real->second.modified);
  copies_.set_mode(path, real->second.mode);
}

void OwnedCopies::drop(const std::string& path) {
  {
    const UnlockedParents unlocked(copies_, path);
    copies_.remove_all(path);
  }
  std::vector<std::string> dropped = {path};
  std::ranges::copy(strictly_below(copied_, path) | std::views::keys, std::back_inserter(dropped));
  for (const std::string& each : dropped) {
    const Stat stat = copied_.extract(each).mapped();
    if (stat.kind != Kind::folder) bytes_ -= stat.size;
  }
  match_folder(std::string(parent_of(path)));
}

}  // namespace galley::sandbox
