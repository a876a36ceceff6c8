#pragma once

#include "galley/sandbox/draft_backend.hpp"
#include "mirror/manifest.hpp"
#include "mirror/originals.hpp"

namespace galley::sandbox {

/// A finished file or folder that is ready to be moved into a mirror, with the marks of all below.
struct Parcel {
  const Tree& tree;
  std::string path;
  Stamp real = 0;
  /// By the folder's path in the mirror, parents first.
  std::vector<std::pair<std::string, Manifest::Listing>> listings;
};

/// Copies one batch of real paths, each to a place where no command can see it half done.
class Copier {
 public:
  /// Measures the batch, and throws if the disk has no room for it.
  Copier(const Originals& originals, const Tree& storage, const std::set<std::string>& batch,
         ProgressListener on_progress);

  /// Unset if the path has gone meanwhile. The next call reuses the parcel's place.
  std::optional<Parcel> copy(const std::string& path);

 private:
  std::uint64_t measure(const std::string& path, const Stat& stat);
  bool can_clone(const std::string& path) const;
  void require_room(const std::multimap<std::uint64_t, std::string>& by_size) const;

  std::optional<Mark> copy(const std::string& path, const Stat& stat, const Tree& folder,
                           const std::string& name, Parcel& parcel);
  void copy_folder(const std::string& path, const Stat& stat, const Tree& folder,
                   const std::string& name, Parcel& parcel);
  void copy_file(const std::string& path, const Stat& stat, const Tree& folder,
                 const std::string& name) const;

  const Originals& originals_;
  const Tree& storage_;
  ProgressListener on_progress_;
  Progress progress_;
  std::pair<std::uint64_t, std::string> largest_file_;
  bool clones_ = false;
};

}  // namespace galley::sandbox
