#pragma once

#include "limits/watched.hpp"

namespace galley::sandbox {

/// Keeps commands within the limit on disk space, and leaves the volume a reserve. A check reads
/// only the volume's free space. Once that has fallen enough to matter, it adds up the files that
/// commands have written, so that what other programs write is never held against them. Any thread
/// may use it.
class DiskGuard {
 public:
  /// Commands write in `folders`. The first must exist, and stands for the volume.
  explicit DiskGuard(std::vector<std::string> folders) : folders_(std::move(folders)) {}

  /// Stops the command that takes them all over a limit, or marks it if it has just ended. Call it
  /// before a command is listed too, so that it is not blamed for what came before. Returns whether
  /// the volume is filling quickly.
  bool check(const WatchedList& commands, std::uint64_t limit);
  /// Frees what a stopped command has reserved with `fallocate`, which can be the whole volume.
  void release_reserved_space(const Watched& stopped, const WatchedList& commands);
  /// Adds up what commands have written since the first check.
  std::uint64_t measure(const WatchedList& commands) const;

 private:
  struct Volume {
    std::uint64_t free = 0;
    std::uint64_t reserve = 0;
  };

  std::optional<Volume> read_volume() const;
  void judge(const WatchedList& commands, std::uint64_t limit, const Volume& volume);
  void start_over(std::uint64_t use, const Volume& volume);

  const std::vector<std::string> folders_;
  std::atomic<Time> since_;

  std::mutex mutex_;
  /// These two are as they were when the files were last added up.
  std::uint64_t measured_use_ = 0;
  std::uint64_t measured_free_ = 0;
  /// The free space at the last check, and how far it has moved each way since it was measured.
  std::uint64_t last_free_ = 0;
  std::uint64_t fallen_ = 0;
  std::uint64_t risen_ = 0;
  /// Commands have written this much since they had no room left.
  std::uint64_t excess_ = 0;
};

}  // namespace galley::sandbox
