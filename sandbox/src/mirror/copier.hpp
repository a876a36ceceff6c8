#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "galley/sandbox/draft_backend.hpp"
#include "mirror/manifest.hpp"
#include "mirror/real_files.hpp"
#include "mirror/translation/generated_files.hpp"

namespace galley::sandbox {

/// The stamps of a copied folder's content, by each folder's path in the mirror, parents first.
using StagedListings = std::vector<std::pair<std::string, Manifest::Listing>>;

/// A finished copy of a file or folder, ready to be renamed into a mirror.
struct StagedCopy {
  const Tree& tree;
  std::string path;
  Stamp real = 0;
  bool holds_path = false;
  std::uint64_t digest = 0;
  StagedListings listings;
};

/// Returns a digest of a staged file's content, or zero if the file cannot be read. The installed
/// copy is never read for this, since that would count as a command's read of the user's save.
std::uint64_t digest_of_copy(const Tree& tree, const std::string& path);

/// Copies a batch of real paths to a staging place, so that no command sees a half-made copy. It
/// copies folders on several threads, and reports progress only on the thread that made it.
class Copier {
 public:
  /// Measures the batch, and throws if the disk has no room for it.
  Copier(const RealFiles& real_files, const Relocation& relocation, const Tree& storage,
         const std::set<std::string>& batch, ProgressListener on_progress);

  /// Returns nothing if the path has gone meanwhile. The next call overwrites the staged copy.
  std::optional<StagedCopy> copy(const std::string& path);

 private:
  /// A subfolder that another thread has copied.
  struct CopiedFolder {
    std::string name;
    std::optional<StampPair> stamps;
    StagedListings listings;
  };

  std::uint64_t measure(const std::string& path, const Stat& stat);
  bool can_clone(const std::string& path) const;
  void require_room(const std::multimap<std::uint64_t, std::string>& by_size) const;

  std::optional<StampPair> copy(const std::string& path, const Stat& stat, const Tree& folder,
                                const std::string& name, StagedListings& listings);
  void copy_folder(const std::string& path, const Stat& stat, const Tree& folder,
                   const std::string& name, StagedListings& listings);
  void copy_content(const std::string& path, const Tree& folder, StagedListings& listings);
  bool take_thread();
  CopiedFolder copy_on_own_thread(const std::string& parent, const Child& child,
                                  const Tree& folder);
  CopiedFolder wait_for(std::future<CopiedFolder>& helper);
  void report_progress();
  /// These two return whether the original holds a root's path.
  bool copy_file(const std::string& path, const Stat& stat, const Tree& folder,
                 const std::string& name);
  bool copy_link(const std::string& path, const Stat& stat, const Tree& folder,
                 const std::string& name);

  const RealFiles& real_files_;
  const Relocation& relocation_;
  GeneratedFiles generated_;
  const Tree& storage_;
  ProgressListener on_progress_;
  Progress progress_;
  std::pair<std::uint64_t, std::string> largest_file_;
  bool clones_ = false;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<std::uint64_t> copied_files_ = 0;
  std::atomic<std::uint64_t> copied_bytes_ = 0;
  std::atomic<int> spare_threads_;
  /// One thread has thrown, so the work of the others is in vain.
  std::atomic<bool> has_failed_ = false;
};

}  // namespace galley::sandbox
