#pragma once

#include <functional>
#include <optional>

#include "changes/diff/version.hpp"

namespace galley::changes {

/// How one of the user's paths looked at one time.
struct FileState {
  sandbox::Stat stat;
  /// Where the `SnapshotLog` has the file's content or the link's target, if it has.
  std::optional<std::uint64_t> offset;
};

/// An append-only file of the states that the user's paths have had, many with their content. A
/// process that is killed leaves it behind, so that the next one knows what its commands saw.
class SnapshotLog {
 public:
  /// The log stores these numbers. `settled` says that no command could have missed what precedes
  /// it.
  enum class Cause : std::uint8_t { user = 0, landing = 1, settled = 2 };

  struct Record {
    Cause cause = Cause::user;
    Place place;
    FileState state;
  };

  explicit SnapshotLog(std::string path) : path_(std::move(path)) {}

  /// Reads what an earlier process left, oldest first.
  void replay(const std::function<void(const Record&)>& visit);
  /// Returns the offset of `content`, if there is any. It counts once `flush` has run.
  std::optional<std::uint64_t> append(const Record& record,
                                      std::optional<std::string_view> content = {});
  /// If the disk is full, the log is given up: it then has no content, and leaves no file.
  void flush();
  std::optional<std::string> read(const FileState& state) const;

  std::uint64_t size() const { return size_ + unwritten_.size(); }
  /// Removes the file. A later `append` starts a new one.
  void remove();

 private:
  struct Header;

  std::string path_;
  sandbox::Fd file_;
  std::uint64_t size_ = 0;
  std::string unwritten_;
  bool has_failed_ = false;
};

}  // namespace galley::changes
