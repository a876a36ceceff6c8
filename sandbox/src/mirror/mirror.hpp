#pragma once

#include "mirror/copier.hpp"

namespace galley::sandbox {

/// A private copy of some real folders, each at its absolute path below one folder, so that
/// relative paths between them hold. Paths here are relative to both that folder and `/`.
///
/// A path is _held_ if the copy is no longer as Galley left it. All others follow the real files.
class Mirror {
 public:
  /// Uses a folder alone, which may remain from an earlier process.
  Mirror(const std::string& folder, const Originals& originals);

  const Tree& copy() const { return copy_; }
  std::vector<std::string> tops() const { return manifest_.tops(); }

  bool is_followed(const std::string& folder) const { return manifest_.listing(folder) != nullptr; }

  /// Makes a folder one of those that are mirrored, or brings all that is not held up to date.
  void follow(const std::string& top, const ProgressListener& on_progress = {});
  /// The same for only what the mirror has already, and the ignore rules beside that. It is enough
  /// to review and land what is held.
  void follow_known(const std::string& top);
  /// Those below a folder. Of a new folder, only the top.
  std::set<std::string> held_below(const std::string& folder) const;
  /// As `DraftBackend::scan`.
  void scan(const std::string& folder, const DraftBackend::Visitor& visit);
  bool is_behind(const std::string& path) const;
  /// Whether anything below a folder is held.
  bool holds_below(const std::string& folder) const;
  void release_all(const std::string& path);

  /// Forgets and removes whatever is held, without copying it anew.
  void discard_held(const std::string& top);
  /// Moves what is not held to another mirror, wherever that has nothing yet.
  /// The ignore rules above what is held stay.
  void hand_over(const std::string& top, Mirror& heir);
  void compact() { manifest_.compact(); }

 private:
  using Paths = std::set<std::string>;
  /// The names in each folder that are held, or lead to what is.
  using Trails = std::map<std::string, Paths, std::less<>>;

  static Trails trails_to(const Paths& held, const std::string& folder);
  bool is_held(const std::string& path) const;
  void visit_below(const std::string& folder, const Trails& trails,
                   const DraftBackend::Visitor& visit) const;

  void update(const Paths& outdated, const ProgressListener& on_progress);
  void reconcile(const std::string& path, Paths& wanted);
  void merge_folder(const std::string& path, const Stat& real, Paths& wanted);
  bool empty_folder(const std::string& folder);
  bool restore_way_to(const std::string& path);
  void disown(const std::string& path);
  void hand_over_below(const std::string& folder, const Trails& trails, Mirror& heir);
  void hand_over_whole(const std::string& path, Mirror& heir);

  void install(const std::string& path, const Parcel& parcel);
  void discard(const std::string& path);
  void discard_unfinished();

  const Originals& originals_;
  Tree storage_;
  Tree copy_;
  Manifest manifest_;
};

}  // namespace galley::sandbox
