#include "galley/sandbox/private_home.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

constexpr auto unused_home_lifetime = std::chrono::days(30);
/// The time of this file is that of the home's last use.
constexpr const char* size_file_name = "size";

/// Another project that is later put at the same path has another folder, and so another key.
std::string key_of_project(const std::vector<std::string>& roots) {
  std::string identity;
  for (const std::string& root : roots) {
    const ReadOnlyTree parent{std::string(parent_of(root))};
    const Time birth = parent.birth_time(name_of(root)).value_or(Time());
    identity += fmt::format("{}:{} {} {}\n", root.size(), root, parent.stat(name_of(root)).inode,
                            birth.time_since_epoch().count());
  }
  return stable_digest(identity);
}

/// The result is invalid if another process has the home, or has just removed it.
Fd try_lock_home(const std::string& folder) {
  Fd lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock && errno == ENOENT) return {};
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock {}", folder);
    return {};
  }
  struct stat info{};
  return ::fstat(lock.get(), &info) == 0 && info.st_nlink > 0 ? std::move(lock) : Fd();
}

std::uint64_t space_used_below(const Tree& tree, const std::string& folder) {
  std::uint64_t space = 0;
  for (const auto& [name, stat] : tree.children(folder)) {
    // Package managers link one file into several places.
    const bool is_shared = stat.kind == Kind::file && stat.links > 1;
    space += is_shared ? stat.space / stat.links : stat.space;
    if (stat.kind != Kind::folder) continue;
    if ((stat.mode & S_IRUSR) == 0 || (stat.mode & S_IXUSR) == 0)
      tree.set_mode(join(folder, name), stat.mode | S_IRUSR | S_IXUSR);
    space += space_used_below(tree, join(folder, name));
  }
  return space;
}

struct StoredHome {
  std::string name;
  Time last_use;
  std::uint64_t size = 0;
};

std::vector<StoredHome> homes_newest_first(const Tree& store) {
  std::vector<StoredHome> homes;
  for (const auto& [name, stat] : store.children("")) {
    StoredHome home{name, stat.modified};
    const std::string size_file = join(name, size_file_name);
    if (const Stat record = store.stat(size_file); record.kind == Kind::file) {
      home.last_use = record.modified;
      home.size = std::strtoull(store.open_file(size_file).read().c_str(), nullptr, 10);
    }
    homes.push_back(std::move(home));
  }
  std::ranges::sort(homes, std::greater(), &StoredHome::last_use);
  return homes;
}

void shrink_home_store(const Tree& store, std::uint64_t limit) {
  const Time expiry = std::chrono::system_clock::now() - unused_home_lifetime;
  std::uint64_t kept = 0;
  for (const StoredHome& home : homes_newest_first(store)) {
    const bool must_go = home.last_use < expiry || (limit > 0 && kept + home.size > limit);
    const Fd lock = must_go ? try_lock_home(join(store.path(), home.name)) : Fd();
    if (lock) {
      store.remove_all(home.name);
    } else {
      kept += home.size;
    }
  }
}

}  // namespace

PrivateHome::PrivateHome(const std::string& store, const std::vector<std::string>& roots,
                         ToolFolders tools, HomeChoice choice)
    : store_(Tree::create(store)),
      tools_(std::move(tools)),
      project_key_(key_of_project(roots)),
      number_(choice.number) {
  try_to_take(folder_of(number_));
  for (size_t next = 0; !lock_; ++next) {
    if (choice.takes_spare) {
      try_to_take(fmt::format("{}-spare-{}", folder_of(number_), next));
    } else {
      number_ = next;
      try_to_take(folder_of(number_));
    }
  }
}

std::string PrivateHome::folder_of(size_t number) const {
  return fmt::format("{}/{}-{}", store_.path(), project_key_, number);
}

void PrivateHome::try_to_take(std::string folder) {
  folder_ = std::move(folder);
  if (::mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw_errno("cannot create {}", folder_);
  lock_ = try_lock_home(folder_);
}

PrivateHome::~PrivateHome() {
  if (!is_used_) return;
  try {
    record_size();
    // A process that is being started elsewhere in this program may hold the descriptor too.
    ::flock(lock_.get(), LOCK_UN);
    shrink_home_store(store_, store_limit_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next session tries again.
  }
}

std::string PrivateHome::files() const {
  return join(folder_, "files");
}

std::string PrivateHome::overlays() const {
  return join(folder_, "overlays");
}

void PrivateHome::record_size() const {
  const Tree home(folder_);
  const std::string size = std::to_string(space_used_below(home, ""));
  home.write_file(size_file_name, [&](const Fd& file) { file.write(size); });
}

}  // namespace galley::sandbox
