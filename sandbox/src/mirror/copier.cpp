#include "mirror/copier.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/file_watches.hpp"
#include "galley/sandbox/paths.hpp"
#include "mirror/translation/file_pieces.hpp"
#include "mirror/translation/rewrite.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* staging_name = "staging";
constexpr std::uint64_t block_size = 4096;
constexpr std::uint64_t mebibyte = 1U << 20U;
/// Left free for the store, and for what commands write.
constexpr std::uint64_t reserve = 64 * mebibyte;
constexpr auto progress_interval = std::chrono::milliseconds(50);

int copying_threads() {
  constexpr unsigned limit = 8;
  static const unsigned processors = std::thread::hardware_concurrency();
  return static_cast<int>(std::clamp(processors, 1U, limit));
}

std::uint64_t in_mebibytes(std::uint64_t bytes) {
  return (bytes + mebibyte - 1) / mebibyte;
}

Stamp trusted_stamp(const Stat& stat) {
  const auto age = std::chrono::abs(std::chrono::system_clock::now() - stat.changed);
  return stamp_of(stat) | (stat.kind == Kind::file && age < clock_tick ? recopy_bit : 0);
}

/// A linked worktree names its git folder by an absolute path, which would lead a command out of
/// the mirror. The relative one is right wherever the mirror is seen.
std::string with_relative_git_folder(const std::string& path, const std::string& text) {
  constexpr std::string_view start = "gitdir: /";
  if (!text.starts_with(start)) return text;
  const std::filesystem::path git_folder = text.substr(start.size());
  return "gitdir: " + git_folder.lexically_relative(parent_of(path)).string();
}

/// A FIFO stands for any special file. It leads nowhere, and keeps the name taken.
void make_special(const Tree& folder, const std::string& name, mode_t mode) {
  if (::mkfifoat(folder.open_folder("").get(), name.c_str(), mode) != 0)
    throw_errno("cannot create {}", join(folder.path(), name));
}

bool has_vanished(const std::system_error& failure) {
  return failure.code() == std::errc::no_such_file_or_directory ||
         failure.code() == std::errc::not_a_directory ||
         failure.code() == std::errc::too_many_symbolic_link_levels ||
         failure.code() == std::errc::invalid_argument;
}

}  // namespace

std::uint64_t digest_of_copy(const Tree& tree, const std::string& path) {
  constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15U;
  const Stat stat = tree.stat(path);
  if ((stat.mode & S_IRUSR) == 0) return 0;
  std::uint64_t digest = stat.size;
  for_each_piece(tree.open_file(path), [&](std::uint64_t offset, std::string_view piece) {
    digest = (digest + offset) * odd_multiplier + std::hash<std::string_view>()(piece);
    return true;
  });
  return digest | 1U;
}

Copier::Copier(const RealFiles& real_files, const Relocation& relocation, const Tree& storage,
               const std::set<std::string>& batch, ProgressListener on_progress)
    : real_files_(real_files),
      relocation_(relocation),
      generated_(relocation),
      storage_(storage),
      on_progress_(std::move(on_progress)),
      spare_threads_(copying_threads() - 1) {
  std::multimap<std::uint64_t, std::string> by_size;
  for (const std::string& path : batch) {
    const std::uint64_t size = measure(path, real_files_.stat(path));
    by_size.emplace(size, path);
    progress_.total_bytes += size;
  }
  if (progress_.total_bytes >= mebibyte) {
    clones_ = can_clone(largest_file_.second);
    require_room(by_size);
  }
  if (on_progress_ && !batch.empty()) on_progress_(progress_);
}

std::uint64_t Copier::measure(const std::string& path, const Stat& stat) {
  ++progress_.total_files;
  if (stat.kind == Kind::file && stat.size > largest_file_.first) largest_file_ = {stat.size, path};
  if (stat.kind != Kind::folder) return stat.space;
  std::uint64_t size = block_size;
  for (const Child& child : real_files_.children(path)) {
    size += measure(join(path, child.name), child.stat);
  }
  return size;
}

bool Copier::can_clone(const std::string& path) const {
  storage_.remove_all(staging_name);
  try {
    return system::clone_file(real_files_.tree().open_file(path), storage_.open_folder(""),
                              staging_name);
  } catch (const std::runtime_error&) {
    return false;
  }
}

void Copier::require_room(const std::multimap<std::uint64_t, std::string>& by_size) const {
  const std::uint64_t needed =
      reserve + (clones_ ? progress_.total_files * block_size : progress_.total_bytes);
  const std::uint64_t available = std::filesystem::space(storage_.path()).available;
  if (needed <= available) return;
  std::vector<std::string> largest;
  for (const auto& [size, path] : by_size | std::views::reverse | std::views::take(3)) {
    largest.push_back(fmt::format("/{} ({} MiB)", path, in_mebibytes(size)));
  }
  throw Error(
      "The draft needs {} MiB for its copy of your files, and {} has {} MiB free. Make room, point "
      "XDG_STATE_HOME at a larger disk, or leave folders out with sandbox.omit. The largest: {}.",
      in_mebibytes(needed), storage_.path(), available / mebibyte, fmt::join(largest, ", "));
}

std::optional<StagedCopy> Copier::copy(const std::string& path) {
  storage_.remove_all(staging_name);
  StagedCopy staged{.tree = storage_, .path = staging_name};
  const auto stamps = copy(path, real_files_.stat(path), storage_, staging_name, staged.listings);
  if (!stamps) return std::nullopt;
  staged.real = stamps->real;
  staged.holds_path = stamps->holds_path;
  staged.digest = stamps->digest;
  return staged;
}

std::optional<StampPair> Copier::copy(const std::string& path, const Stat& stat, const Tree& folder,
                                      const std::string& name, StagedListings& listings) {
  const Stamp real = trusted_stamp(stat);
  bool holds_path = false;
  try {
    if (stat.kind == Kind::absent) return std::nullopt;
    if (stat.kind == Kind::folder) copy_folder(path, stat, folder, name, listings);
    if (stat.kind == Kind::file) holds_path = copy_file(path, stat, folder, name);
    if (stat.kind == Kind::special) make_special(folder, name, stat.mode);
    if (stat.kind == Kind::symlink) holds_path = copy_link(path, stat, folder, name);
  } catch (const std::system_error& failure) {
    if (stat.kind == Kind::folder || !has_vanished(failure)) throw;
    return std::nullopt;
  }
  ++copied_files_;
  copied_bytes_ += stat.kind == Kind::folder ? block_size : stat.space;
  report_progress();
  const std::uint64_t digest = (real & recopy_bit) != 0 ? digest_of_copy(folder, name) : 0;
  return StampPair{real, stamp_of(folder.stat(name)), holds_path, digest};
}

void Copier::copy_folder(const std::string& path, const Stat& stat, const Tree& folder,
                         const std::string& name, StagedListings& listings) {
  folder.make_folders(name);
  if (real_files_.is_open_folder(path, stat))
    copy_content(path, Tree(folder.open_folder(name), join(folder.path(), name)), listings);
  // Cargo and Make rebuild what depends on a folder whose time is new.
  folder.set_modified(name, stat.modified);
  folder.set_mode(name, stat.mode);
}

void Copier::copy_content(const std::string& path, const Tree& folder, StagedListings& listings) {
  const size_t own = listings.size();
  listings.emplace_back(path, Manifest::Listing());
  std::vector<std::future<CopiedFolder>> helpers;
  try {
    for (const Child& child : real_files_.children(path)) {
      if (has_failed_) break;
      if (child.stat.kind == Kind::folder && take_thread()) {
        helpers.push_back(std::async(std::launch::async, &Copier::copy_on_own_thread, this, path,
                                     child, std::cref(folder)));
      } else if (const auto stamps =
                     copy(join(path, child.name), child.stat, folder, child.name, listings)) {
        listings[own].second.emplace(child.name, *stamps);
      }
    }
    for (auto& helper : helpers) {
      CopiedFolder copied = wait_for(helper);
      if (copied.stamps) listings[own].second.emplace(copied.name, *copied.stamps);
      std::ranges::move(copied.listings, std::back_inserter(listings));
    }
  } catch (...) {
    has_failed_ = true;
    throw;
  }
}

bool Copier::take_thread() {
  int spare = spare_threads_;
  return spare > 0 && spare_threads_.compare_exchange_strong(spare, spare - 1);
}

Copier::CopiedFolder Copier::copy_on_own_thread(const std::string& parent, const Child& child,
                                                const Tree& folder) {
  CopiedFolder copied{.name = child.name};
  copied.stamps = copy(join(parent, child.name), child.stat, folder, child.name, copied.listings);
  ++spare_threads_;
  return copied;
}

/// While a thread waits, another may work in its place.
Copier::CopiedFolder Copier::wait_for(std::future<CopiedFolder>& helper) {
  ++spare_threads_;
  while (helper.wait_for(progress_interval) != std::future_status::ready) {
    report_progress();
  }
  --spare_threads_;
  return helper.get();
}

void Copier::report_progress() {
  if (!on_progress_ || std::this_thread::get_id() != owner_) return;
  progress_.files = copied_files_;
  progress_.bytes = copied_bytes_;
  // A report of no files would pass for the start of the copying.
  if (progress_.files > 0) on_progress_(progress_);
}

bool Copier::copy_link(const std::string& path, const Stat& stat, const Tree& folder,
                       const std::string& name) {
  const std::string target = real_files_.tree().read_link(path);
  folder.write_link(name, link_into_mirror(relocation_, generated_, path, target),
                    {.modified = stat.modified});
  return is_within_any(target, relocation_.folders());
}

bool Copier::copy_file(const std::string& path, const Stat& stat, const Tree& folder,
                       const std::string& name) {
  Fd source;
  try {
    if (!real_files_.is_hidden(path)) source = real_files_.tree().open_file(path);
  } catch (const std::system_error& failure) {
    if (failure.code() != std::errc::permission_denied &&
        failure.code() != std::errc::operation_not_permitted)
      throw;
  }
  if (source && may_hide_mapped_writes(stat)) expose_mapped_writes(source);
  const bool is_git_file = name_of(path) == ".git" && stat.size < block_size;
  const Rewrite rewrite = source && !is_git_file
                              ? rewrite_into_mirror(relocation_, generated_, path, source)
                              : Rewrite();
  Fd file;
  if (!source) {
    // Were it missing, git would take it for deleted.
    folder.create_exclusive(name, "");
  } else if (is_git_file) {
    folder.create_exclusive(name, with_relative_git_folder(path, source.read()));
  } else if (rewrite.changes_content()) {
    rewrite.apply(source, folder.create_file(name));
  } else if (!clones_ || !system::clone_file(source, folder.open_folder(""), name.c_str())) {
    file = folder.create_file(name);
    file.copy_from(source);
  }
  folder.set_modified(name, rewrite.is_outdated ? outdated_time : stat.modified);
  // Setting the mode by name takes five system calls.
  if (!file || ::fchmod(file.get(), stat.mode) != 0) folder.set_mode(name, source ? stat.mode : 0);
  return rewrite.holds_path;
}

}  // namespace galley::sandbox
