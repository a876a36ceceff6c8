#include "changes/diff/blobs.hpp"

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "changes/diff/libgit2.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using sandbox::Fd;

constexpr std::uint64_t in_memory_limit = std::uint64_t{1} << 20;
constexpr size_t known_encodings_limit = 128;
/// This much of a file says whether it is binary, unless it is UTF-16.
constexpr size_t telling_start_size = 8000;

std::string hash_of_file(const std::string& path) {
  start_libgit2();
  git_oid id;
  check_git(git_odb_hashfile(&id, path.c_str(), GIT_OBJECT_BLOB));
  return git_oid_tostr_s(&id);
}

}  // namespace

std::string hash_of(std::string_view bytes) {
  start_libgit2();
  git_oid id;
  const std::string_view content = bytes.empty() ? "" : bytes;
  check_git(git_odb_hash(&id, content.data(), content.size(), GIT_OBJECT_BLOB));
  return git_oid_tostr_s(&id);
}

Blobs::Blobs(const std::string& folder) : folder_(Tree::create(folder)) {}

Version Blobs::capture(const ReadOnlyTree& tree, const std::string& path,
                       const sandbox::Stat& stat) const {
  if (stat.kind == Kind::folder) return {.kind = Kind::folder, .mode = stat.mode};
  if (stat.kind == Kind::symlink) {
    Version link = keep(tree.read_link(path), 0);
    link.kind = Kind::symlink;
    return link;
  }
  if (stat.kind != Kind::file) return {.kind = stat.kind};
  Fd file;
  try {
    file = tree.open_file(path);
  } catch (const std::system_error& failure) {
    if (failure.code() == std::errc::no_such_file_or_directory) return {};
    if (failure.code() == std::errc::permission_denied) return {.kind = Kind::unreadable};
    throw;
  }
  return stat.size <= in_memory_limit ? keep(file.read(), stat.mode) : keep_large(file, stat.mode);
}

Version Blobs::keep(std::string_view content, mode_t mode) const {
  Version version{Kind::file, mode, hash_of(content), content.size()};
  const std::lock_guard lock(writing_.at(std::stoul(version.blob.substr(0, 1), nullptr, 16)));
  const sandbox::Stat kept = folder_.stat(version.blob);
  if (kept.kind == Kind::file && kept.size == content.size()) return version;
  // A write that was cut off leaves a short file, which counts as none. So it needs no rename.
  if (kept.kind != Kind::absent) folder_.remove(version.blob);
  const Fd file = folder_.create_file(version.blob);
  try {
    file.write(content);
  } catch (const std::system_error& failure) {
    throw std::system_error(failure.code(), "cannot write " + path_of(version));
  }
  return version;
}

Version Blobs::keep_large(const Fd& source, mode_t mode) const {
  constexpr const char* name = "incoming";
  const std::lock_guard lock(writing_large_);
  try {
    folder_.write_file(name, [&](const Fd& file) { file.copy_from(source); }, {.mode = 0600});
  } catch (const std::system_error&) {
    // A rollback on a full disk has to recognize the versions that are kept already.
    ::lseek(source.get(), 0, SEEK_SET);
    const std::string blob = hash_of_file(fmt::format("/dev/fd/{}", source.get()));
    const sandbox::Stat kept = folder_.stat(blob);
    if (std::cmp_not_equal(kept.size, ::lseek(source.get(), 0, SEEK_END))) throw;
    return {Kind::file, mode, blob, kept.size};
  }
  const std::string path = sandbox::join(folder_.path(), name);
  Version version{Kind::file, mode, hash_of_file(path), folder_.stat(name).size};
  // The copy that is already kept may be the one that has been flushed.
  if (folder_.stat(version.blob).size != version.size)
    std::filesystem::rename(path, path_of(version));
  folder_.remove(name);
  return version;
}

std::string Blobs::read(const Version& version) const {
  return version.blob.empty() ? "" : folder_.open_file(version.blob).read();
}

std::string Blobs::path_of(const Version& version) const {
  return sandbox::join(folder_.path(), version.blob);
}

Encoding Blobs::encoding_of(const Version& version) const {
  if (!version.is_file()) return version.is_known() ? Encoding::ascii_based : Encoding::binary;
  if (version.size > text_limit) return Encoding::binary;
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = encodings_.find(version.blob); known != encodings_.end())
      return known->second;
  }
  const std::string start = folder_.open_file(version.blob).read(telling_start_size);
  const Encoding encoding = galley::encoding_of(has_utf16_bom(start) ? read(version) : start);
  const std::lock_guard lock(mutex_);
  if (encodings_.size() == known_encodings_limit) encodings_.clear();
  return encodings_[version.blob] = encoding;
}

void Blobs::write(const Version& version, const Tree& tree, const std::string& path,
                  sandbox::WriteOptions options) const {
  if (folder_.stat(version.blob).size != version.size) {
    throw Error("the stored copy of {} is damaged: {}", path, path_of(version));
  }
  if (version.kind == Kind::symlink) {
    tree.write_link(path, read(version), options);
    return;
  }
  const Fd source = folder_.open_file(version.blob);
  options.mode = version.mode;
  tree.write_file(path, [&](const Fd& file) { file.copy_from(source); }, options);
}

void Blobs::flush(const Version& version) const {
  if (!version.blob.empty() && ::fsync(folder_.open_file(version.blob).get()) != 0) {
    throw_errno("cannot flush {}", path_of(version));
  }
}

void Blobs::remove_all_but(const std::set<std::string>& ids) const {
  for (const std::string& name : folder_.list("")) {
    if (!ids.contains(name)) folder_.remove(name);
  }
}

}  // namespace galley::changes
