#include "changes/saves/snapshot_log.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstring>

#include "galley/sandbox/error.hpp"

namespace galley::changes {

/// In the file, the path follows, and then the content.
struct SnapshotLog::Header {
  std::uint8_t cause;
  std::uint8_t kind;
  std::uint8_t has_content;
  std::uint8_t unused;
  std::uint32_t mode;
  std::uint32_t layer;
  std::uint32_t path_size;
  std::uint64_t size;
  std::uint64_t inode;
  std::int64_t modified;
  std::int64_t changed;
};

void SnapshotLog::replay(const std::function<void(const Record&)>& visit) {
  file_ = sandbox::Fd(::open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
  if (!file_) return;
  const std::string bytes = file_.read();
  for (Header header{}; bytes.size() - size_ >= sizeof header;) {
    std::memcpy(&header, &bytes[size_], sizeof header);
    const std::uint64_t offset = size_ + sizeof header + header.path_size;
    const std::uint64_t content_size = header.has_content != 0 ? header.size : 0;
    if (offset > bytes.size() || content_size > bytes.size() - offset) break;
    const sandbox::Stat stat{.kind = static_cast<Kind>(header.kind),
                             .mode = static_cast<mode_t>(header.mode),
                             .size = header.size,
                             .inode = header.inode,
                             .modified = Time(Time::duration(header.modified)),
                             .changed = Time(Time::duration(header.changed))};
    visit({static_cast<Cause>(header.cause),
           {header.layer, bytes.substr(size_ + sizeof header, header.path_size)},
           {stat, header.has_content != 0 ? std::optional(offset) : std::nullopt}});
    size_ = offset + content_size;
  }
  // The kill may have left half a record.
  if (::ftruncate(file_.get(), static_cast<off_t>(size_)) != 0)
    throw_errno("cannot write {}", path_);
}

std::optional<std::uint64_t> SnapshotLog::append(const Record& record,
                                                 std::optional<std::string_view> content) {
  constexpr size_t buffer_limit = size_t{256} << 10;
  const sandbox::Stat& stat = record.state.stat;
  const Header header{.cause = static_cast<std::uint8_t>(record.cause),
                      .kind = static_cast<std::uint8_t>(stat.kind),
                      .has_content = static_cast<std::uint8_t>(content.has_value()),
                      .mode = stat.mode,
                      .layer = static_cast<std::uint32_t>(record.place.layer),
                      .path_size = static_cast<std::uint32_t>(record.place.path.size()),
                      .size = stat.size,
                      .inode = stat.inode,
                      .modified = stat.modified.time_since_epoch().count(),
                      .changed = stat.changed.time_since_epoch().count()};
  unwritten_.append(reinterpret_cast<const char*>(&header), sizeof header)
      .append(record.place.path);
  const std::uint64_t offset = size();
  unwritten_.append(content.value_or(""));
  if (unwritten_.size() > buffer_limit) flush();
  return content ? std::optional(offset) : std::nullopt;
}

void SnapshotLog::flush() {
  const std::string bytes = std::exchange(unwritten_, {});
  if (has_failed_ || bytes.empty()) return;
  try {
    if (!file_)
      file_ = sandbox::Fd(
          ::open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!file_) throw_errno("cannot create it");
    file_.write(bytes);
    size_ += bytes.size();
  } catch (const std::system_error& failure) {
    spdlog::debug("cannot write {}: {}", path_, failure.what());
    remove();
    has_failed_ = true;
  }
}

std::optional<std::string> SnapshotLog::read(const FileState& state) const {
  if (!state.offset || has_failed_) return std::nullopt;
  std::string content(state.stat.size, '\0');
  const ssize_t size =
      ::pread(file_.get(), content.data(), content.size(), static_cast<off_t>(*state.offset));
  return std::cmp_equal(size, content.size()) ? std::optional(std::move(content)) : std::nullopt;
}

void SnapshotLog::remove() {
  ::unlink(path_.c_str());
  file_ = {};
  size_ = 0;
  unwritten_.clear();
  has_failed_ = false;
}

}  // namespace galley::changes
