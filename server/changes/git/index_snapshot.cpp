#include "changes/git/index_snapshot.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "changes/diff/blobs.hpp"
#include "changes/git/batch_process.hpp"
#include "changes/git/index_copy.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

IndexedStat as_indexed(const sandbox::Stat& stat) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(stat.modified);
  return {.inode = static_cast<std::uint32_t>(stat.inode),
          .size = static_cast<std::uint32_t>(stat.size),
          .modified_seconds = static_cast<std::uint32_t>(seconds.time_since_epoch().count()),
          .modified_nanoseconds = static_cast<std::uint32_t>((stat.modified - seconds).count())};
}

sandbox::Command cat_file_command(const ScratchRepository& scratch,
                                  const sandbox::GitLayout& repository, const char* mode) {
  sandbox::Command command = scratch.command({"cat-file", mode});
  command.variables["GIT_OBJECT_DIRECTORY"] = sandbox::join(repository.common_folder, "objects");
  return command;
}

}  // namespace

class IndexSnapshot::Contents {
 public:
  Contents(const sandbox::Fd& index, const sandbox::GitLayout& repository)
      : copy_(index, format_of(repository), ReadOnlyTree(repository.git_folder), ""),
        entries_(copy_.entries().value_or(std::vector<IndexEntry>())),
        headers_(cat_file_command(copy_.repository(), repository, "--batch-check")),
        blobs_(cat_file_command(copy_.repository(), repository, "--batch")) {}

  const IndexEntry* find(const std::string& path) const {
    const auto path_of = [](const IndexEntry& entry) -> const auto& { return entry.file.path; };
    const auto found = std::ranges::lower_bound(entries_, path, {}, path_of);
    return found != entries_.end() && found->file.path == path ? &*found : nullptr;
  }

  /// Returns a blob if it has the expected size. A filter, or a change of line endings, alters it.
  std::optional<std::string> read_blob(const std::string& id, size_t size) {
    const std::string header = fmt::format("{} blob {}\n", id, size);
    if (!has_header(id, header)) return std::nullopt;
    const auto reply = blobs_.ask(fmt::format("{}\n", id), [&](std::string_view so_far) {
      return so_far.size() > header.size() + size;
    });
    if (!reply || !reply->starts_with(header)) return std::nullopt;
    return reply->substr(header.size(), size);
  }

 private:
  /// Asks apart from the content, since the blob that a small file was filtered from can be huge.
  bool has_header(const std::string& id, const std::string& header) {
    const auto is_line = [](std::string_view so_far) { return so_far.ends_with('\n'); };
    return headers_.ask(fmt::format("{}\n", id), is_line) == header;
  }

  IndexCopy copy_;
  std::vector<IndexEntry> entries_;
  BatchProcess headers_;
  BatchProcess blobs_;
};

IndexSnapshot::IndexSnapshot(sandbox::GitLayout repository) : repository_(std::move(repository)) {
  try {
    const ReadOnlyTree folder(repository_.git_folder);
    // If git replaces the index between these two calls, the older time only makes us stricter.
    index_stat_ = folder.stat("index");
    if (index_stat_.kind == Kind::file) index_ = folder.open_file("index");
  } catch (const std::runtime_error& failure) {
    spdlog::debug("cannot open git's index: {}", failure.what());
  }
}

IndexSnapshot::~IndexSnapshot() = default;
IndexSnapshot::IndexSnapshot(IndexSnapshot&& other) noexcept = default;
IndexSnapshot& IndexSnapshot::operator=(IndexSnapshot&& other) noexcept = default;

bool IndexSnapshot::is_current() const {
  try {
    return ReadOnlyTree(repository_.git_folder).stat("index") == index_stat_;
  } catch (const std::runtime_error&) {
    return false;
  }
}

std::optional<std::string> IndexSnapshot::content_if_unchanged(const std::string& path,
                                                               const sandbox::Stat& stat) {
  // A file that is as new as the index may have changed again within that tick of the clock.
  if (stat.kind != Kind::file || stat.size > text_limit || stat.modified >= index_stat_.modified)
    return std::nullopt;
  try {
    if (const sandbox::Fd index = std::exchange(index_, sandbox::Fd()))
      contents_ = std::make_unique<Contents>(index, repository_);
    const IndexEntry* entry = contents_ ? contents_->find(path) : nullptr;
    if (entry == nullptr || !S_ISREG(entry->file.mode) || entry->file.stage != 0 ||
        entry->stat != as_indexed(stat))
      return std::nullopt;
    return contents_->read_blob(entry->file.blob, stat.size);
  } catch (const std::runtime_error& failure) {
    spdlog::warn("cannot read {} from git's index: {}", path, failure.what());
    return std::nullopt;
  }
}

}  // namespace galley::changes
