#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

using Time = std::chrono::sys_time<std::chrono::nanoseconds>;

/// A file can change twice within one tick of a file system's clock and keep its metadata.
inline constexpr auto clock_tick = std::chrono::milliseconds(50);

/// `special` is a FIFO, socket or device. `unreadable` is a path that we may not examine. Mirrors
/// store digests of these numbers, so new kinds go at the end.
enum class Kind : std::uint8_t { absent, file, symlink, folder, special, unreadable };

struct Stat {
  Kind kind = Kind::absent;
  mode_t mode = 0;
  std::uint64_t size = 0;
  std::uint64_t inode = 0;
  Time modified;
  Time changed;
  /// This is the space used on the disk, which for a sparse file is less than its size.
  std::uint64_t space = 0;
  /// This is the number of hard links.
  std::uint64_t links = 0;

  /// Ignores `space`, which a file system may update some time after a write.
  bool operator==(const Stat& other) const {
    return std::tie(kind, mode, size, inode, modified, changed) ==
           std::tie(other.kind, other.mode, other.size, other.inode, other.modified, other.changed);
  }
};

struct Child {
  std::string name;
  Stat stat;
};

struct WriteOptions {
  /// If this is unset, a replaced file keeps its mode and a new one gets the umask's.
  std::optional<mode_t> mode;
  std::optional<Time> modified;
  /// The content is first written under this name, in the target's folder.
  std::string temporary = ".galley-write";
  /// Flush the content to the disk before it takes the target's name.
  bool durable = false;
  /// If set, the write fails with EBUSY unless the target still looks like this, even if another
  /// process writes it at the very moment.
  std::optional<Stat> replaces;
};

/// Converts between what a tree's files and links hold on the disk, and what the tree's user reads
/// and writes. `Stat::size` stays that on the disk. Any thread may use it.
class ContentFilter {
 public:
  virtual ~ContentFilter() = default;

  /// Returns a regular file with the converted content of `stored`.
  virtual Fd read_file(std::string_view path, Fd stored) const = 0;
  /// Stores what `fill` writes in `file`, which is empty.
  virtual void write_file(std::string_view path, const std::function<void(const Fd&)>& fill,
                          const Fd& file) const = 0;
  virtual std::string read_link(const std::string& stored) const = 0;
  virtual std::string write_link(std::string_view path, const std::string& target) const = 0;
};

/// Reads below a folder that it holds open. Paths are relative to the folder and no link in them is
/// ever followed, so no other process can lead a call outside. Any thread may use it.
class ReadOnlyTree {
 public:
  explicit ReadOnlyTree(const std::string& path);
  /// `name` stands for the folder in error messages.
  ReadOnlyTree(Fd folder, std::string name, std::shared_ptr<const ContentFilter> filter = nullptr)
      : folder_(std::move(folder)), filter_(std::move(filter)), path_(std::move(name)) {}

  const std::string& path() const { return path_; }
  /// False once the folder has been removed, or another has taken its place.
  bool is_still_at_path() const;
  Stat stat(std::string_view path) const;
  /// Returns when a path's inode was made, if the file system records that.
  std::optional<Time> birth_time(std::string_view path) const;
  /// Opens a regular file for reading. Never blocks on a FIFO.
  Fd open_file(std::string_view path) const;
  Fd open_folder(std::string_view path) const;
  std::string read_link(std::string_view path) const;
  /// Returns the sorted names in a folder, or none if the path is not a readable folder.
  std::vector<std::string> list(std::string_view path) const;
  /// Like `list`, with the metadata of each name.
  std::vector<Child> children(std::string_view path) const;

 protected:
  /// Opens a folder. The result is invalid, with `errno` set, if a component is not a folder.
  Fd walk(std::string_view folder) const;
  Fd parent(std::string_view path) const;
  std::string describe(std::string_view path) const;

  Fd folder_;
  std::shared_ptr<const ContentFilter> filter_;

 private:
  /// Turns the `errno` of a failed lookup into an absent or unreadable path, or throws it.
  Stat stat_after_failure(std::string_view path) const;

  std::string path_;
};

/// A tree that can also write. Only `changes::Lander` may have one of the user's folders.
class Tree : public ReadOnlyTree {
 public:
  using ReadOnlyTree::ReadOnlyTree;
  /// Opens a folder, creating it and its parents if they are missing.
  static Tree create(const std::string& path);

  /// Replaces a file atomically, keeping its owner and extended attributes where permitted.
  void write_file(std::string_view path, const std::function<void(const Fd&)>& fill,
                  const WriteOptions& options = {}) const;
  void write_link(std::string_view path, const std::string& target,
                  const WriteOptions& options = {}) const;
  /// Creates a file unless the name is taken, as lock files need.
  bool create_exclusive(std::string_view path, std::string_view content) const;
  /// Creates a private file, whose name must be free, and opens it for writing.
  Fd create_file(std::string_view path) const;
  /// Creates a folder and its missing parents.
  void make_folders(std::string_view path) const;
  void set_mode(std::string_view path, mode_t mode) const;
  /// When run as root, gives a path its folder's owner, who could otherwise not change it.
  void give_to_folder_owner(std::string_view path) const;
  void set_modified(std::string_view path, Time time) const;
  /// Renames a path, into another tree on the same file system.
  void move(std::string_view path, const Tree& to, std::string_view new_path) const;
  /// Like `move` for a file or link, with the check of `WriteOptions::replaces`. Returns false if
  /// that fails.
  bool move_over(std::string_view path, const Tree& to, std::string_view new_path,
                 const Stat& replaced) const;
  /// Makes `path` another name of the file at `source`.
  void write_hard_link(std::string_view path, std::string_view source,
                       const WriteOptions& options) const;
  /// Flushes the whole file system that the tree is on.
  void flush() const;
  /// Removes a file, link or empty folder, if it is there.
  void remove(std::string_view path) const;
  /// Removes a path with all below it, read-only folders included.
  void remove_all(std::string_view path) const;
};

/// Returns `mode` without the bits that the process's umask clears.
mode_t with_umask(mode_t mode);

}  // namespace galley::sandbox
