#include "changes/saves/snapshot_log.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <ranges>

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

std::uint64_t SnapshotLog::for_each_record(const RecordVisitor& visit) const {
  std::uint64_t position = 0;
  while (const auto bytes = read(Extent{position, sizeof(Header)})) {
    Header header{};
    std::memcpy(&header, bytes->data(), sizeof header);
    const auto path = read(Extent{position + sizeof header, header.path_size});
    const Extent content{position + sizeof header + header.path_size,
                         header.has_content != 0 ? header.size : 0};
    if (!path || content.size > size_ - content.offset) break;
    const sandbox::Stat stat{.kind = static_cast<Kind>(header.kind),
                             .mode = static_cast<mode_t>(header.mode),
                             .size = header.size,
                             .inode = header.inode,
                             .modified = Time(Time::duration(header.modified)),
                             .changed = Time(Time::duration(header.changed))};
    visit({static_cast<Cause>(header.cause), {header.layer, *path}, {stat}},
          header.has_content != 0 ? std::optional(content) : std::nullopt);
    position = content.offset + content.size;
  }
  return position;
}

void SnapshotLog::replay(const std::function<void(const Record&)>& visit) {
  file_ = sandbox::Fd(::open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
  if (!file_) return;
  size_ = std::filesystem::file_size(path_);
  size_ = for_each_record([&](Record record, std::optional<Extent> content) {
    if (content) record.state.content = contents_.emplace(next_id_++, *content).first->first;
    visit(record);
  });
  // The kill may have left half a record.
  if (::ftruncate(file_.get(), static_cast<off_t>(size_)) != 0)
    throw_errno("cannot write {}", path_);
}

std::optional<ContentId> SnapshotLog::append(const Record& record,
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
  std::optional<ContentId> id;
  if (content) id = contents_.emplace(next_id_++, Extent{size(), content->size()}).first->first;
  unwritten_.append(content.value_or(""));
  if (unwritten_.size() > buffer_limit) flush();
  return id;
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

std::optional<std::string> SnapshotLog::read(Extent extent) const {
  if (extent.offset > size_ || extent.size > size_ - extent.offset) return std::nullopt;
  std::string bytes(extent.size, '\0');
  const ssize_t size =
      ::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(extent.offset));
  return std::cmp_equal(size, bytes.size()) ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<std::string> SnapshotLog::read(const FileState& state) const {
  const auto found = state.content ? contents_.find(*state.content) : contents_.end();
  if (found == contents_.end() || has_failed_) return std::nullopt;
  return read(found->second);
}

void SnapshotLog::keep_newest(const std::set<ContentId>& wanted, std::uint64_t bytes_limit) {
  std::map<ContentId, Extent> kept;
  for (const auto& [id, extent] : contents_ | std::views::reverse) {
    if (!wanted.contains(id) || extent.size > bytes_limit) continue;
    bytes_limit -= extent.size;
    kept.emplace(id, extent);
  }
  contents_ = std::move(kept);
}

void SnapshotLog::compact(const std::set<ContentId>& wanted, std::uint64_t bytes_limit) {
  flush();
  keep_newest(wanted, bytes_limit);
  SnapshotLog copy(path_ + ".new");
  auto next = contents_.begin();
  for_each_record([&](const Record& record, std::optional<Extent> content) {
    const bool is_kept =
        content && next != contents_.end() && next->second.offset == content->offset;
    if (is_kept) copy.next_id_ = (next++)->first;
    copy.append(record, is_kept ? read(*content) : std::nullopt);
  });
  copy.flush();
  if (copy.has_failed_ || ::rename(copy.path_.c_str(), path_.c_str()) != 0) return copy.remove();
  file_ = std::move(copy.file_);
  size_ = copy.size_;
  contents_ = std::move(copy.contents_);
}

void SnapshotLog::remove() {
  ::unlink(path_.c_str());
  file_ = {};
  size_ = 0;
  unwritten_.clear();
  contents_.clear();
  has_failed_ = false;
}

}  // namespace galley::changes
