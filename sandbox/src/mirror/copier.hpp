#pragma once

#include "galley/sandbox/draft_backend.hpp"
#include "mirror/manifest.hpp"
#include "mirror/real_files.hpp"
#include "mirror/translation/generated_files.hpp"

namespace galley::sandbox {

/// A finished copy of a file or folder, ready to be renamed into a mirror.
struct StagedCopy {
  const Tree& tree;
  std::string path;
  Stamp real = 0;
  bool holds_path = false;
  std::uint64_t digest = 0;
  /// These are the stamps of its content, by each folder's path in the mirror, parents first.
  std::vector<std::pair<std::string, Manifest::Listing>> listings;
};

/// Returns a digest of a staged file's content, or zero if the file cannot be read. The installed
/// copy is never read for this, since that would count as a command's read of the user's save.
std::uint64_t digest_of_copy(const Tree& tree, const std::string& path);

/// Copies a batch of real paths to a staging place, so that no command sees a half-made copy.
class Copier {
 public:
  /// Measures the batch, and throws if the disk has no room for it.
  Copier(const RealFiles& real_files, const Relocation& relocation, const Tree& storage,
         const std::set<std::string>& batch, ProgressListener on_progress);

  /// Returns nothing if the path has gone meanwhile. The next call overwrites the staged copy.
  std::optional<StagedCopy> copy(const std::string& path);

 private:
  std::uint64_t measure(const std::string& path, const Stat& stat);
  bool can_clone(const std::string& path) const;
  void require_room(const std::multimap<std::uint64_t, std::string>& by_size) const;

  std::optional<StampPair> copy(const std::string& path, const Stat& stat, const Tree& folder,
                                const std::string& name, StagedCopy& staged);
  void copy_folder(const std::string& path, const Stat& stat, const Tree& folder,
                   const std::string& name, StagedCopy& staged);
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
};

}  // namespace galley::sandbox
