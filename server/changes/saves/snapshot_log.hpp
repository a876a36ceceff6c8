#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "changes/diff/version.hpp"

namespace galley::changes {

/// Names a content in the `SnapshotLog`. A later one has a higher number.
using ContentId = std::uint64_t;

/// How one of the user's paths looked at one time.
struct FileState {
  sandbox::Stat stat;
  /// This is set if the `SnapshotLog` was given the file's content or the link's target.
  std::optional<ContentId> content;
};

/// A file of the states that the user's paths have had, many with their content. A process that is
/// killed leaves it behind, so that the next one knows what its commands saw.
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
  /// Returns the id of `content`, if there is any. It counts once `flush` has run.
  std::optional<ContentId> append(const Record& record,
                                  std::optional<std::string_view> content = {});
  /// If the disk is full, the log is given up: it then has no content, and leaves no file.
  void flush();
  std::optional<std::string> read(const FileState& state) const;

  std::uint64_t size() const { return size_ + unwritten_.size(); }
  /// Rewrites the file with every record, but only the newest `wanted` contents that fit in
  /// `bytes_limit`.
  void compact(const std::set<ContentId>& wanted, std::uint64_t bytes_limit);
  /// Removes the file. A later `append` starts a new one.
  void remove();

 private:
  struct Header;
  struct Extent {
    std::uint64_t offset;
    std::uint64_t size;
  };
  using RecordVisitor = std::function<void(Record, std::optional<Extent> content)>;

  /// Returns where the last whole record ends.
  std::uint64_t for_each_record(const RecordVisitor& visit) const;
  std::optional<std::string> read(Extent extent) const;
  void keep_newest(const std::set<ContentId>& wanted, std::uint64_t bytes_limit);

  std::string path_;
  sandbox::Fd file_;
  std::uint64_t size_ = 0;
  std::string unwritten_;
  std::map<ContentId, Extent> contents_;
  ContentId next_id_ = 0;
  bool has_failed_ = false;
};

}  // namespace galley::changes
