#pragma once

#include "mirror/change_finder.hpp"
#include "mirror/copier.hpp"
#include "mirror/translation/path_translator.hpp"

namespace galley::sandbox {

/// A private copy of some real folders, each at its absolute path below one folder, so that
/// relative paths between them work. Paths here are relative to both that folder and `/`. It owns
/// the copy and its manifest, and one thread at a time may use it.
///
/// A path is _modified_ if its copy is no longer as Galley left it. Others follow the real files.
class Mirror {
 public:
  /// Opens the mirror in `folder`, which may remain from an earlier process.
  Mirror(const std::string& folder, const RealFiles& real_files);

  const RealFiles& real_files() const { return real_files_; }
  const Tree& copy() const { return copy_; }
  const PathTranslator& translator() const { return translator_; }
  ChangeFinder& change_finder() const { return change_finder_; }
  std::vector<std::string> tops() const { return manifest_.tops(); }

  bool is_followed(const std::string& folder) const { return manifest_.listing(folder) != nullptr; }

  /// Starts to mirror a real folder, or brings its unmodified paths up to date.
  void follow(const std::string& top, const ProgressListener& on_progress = {});
  /// Like `follow`, but copies no new paths except `.gitignore` files. That is enough to review and
  /// land the modified paths.
  void follow_known(const std::string& top);
  /// Like `follow`, for these paths alone.
  void follow_paths(const std::set<std::string>& paths);
  /// Returns the modified paths below a folder. A new folder stands for its content.
  std::set<std::string> modified_below(const std::string& folder) const;
  /// `scan`, `scan_paths`, `is_behind` and `release_all` implement the `DraftBackend` methods of
  /// those names.
  void scan(const std::string& folder, const DraftBackend::Visitor& visit);
  void scan_paths(const std::string& top, const std::set<std::string>& paths,
                  const DraftBackend::Visitor& visit);
  bool is_behind(const std::string& path) const;
  bool has_modified_below(const std::string& folder) const;
  void release_all(const std::string& path);

  /// Makes the paths to these real folders, wherever generated files store them, lead into the
  /// copy. With no folders the copy is exact. Unmodified files change with the next `follow`.
  void translate_for(const std::vector<std::string>& folders, const PrivateHome* home);
  /// Implements the `DraftBackend` method of that name.
  bool has_untranslated_makefile(const std::string& top) const;
  /// Removes the unmodified files that would be wrong in another mirror.
  void discard_files_with_paths(const std::string& top);
  /// Removes the modified paths, without copying the real ones again.
  void discard_modified(const std::string& top);
  /// Moves the unmodified paths to another mirror, wherever that has nothing yet. The `.gitignore`
  /// files above modified paths stay.
  void move_unmodified(const std::string& top, Mirror& target);
  void compact() { manifest_.compact(); }

 private:
  using Paths = std::set<std::string>;
  /// Maps each folder to the names in it that are modified or have modified paths below them.
  using ModifiedNames = std::map<std::string, Paths, std::less<>>;

  static ModifiedNames names_leading_to(const Paths& modified, const std::string& folder);
  bool is_modified(const std::string& path) const;
  std::vector<std::string> unmodified_files(const std::string& top, bool only_with_paths) const;
  void visit_below(const std::string& folder, const ModifiedNames& modified_names,
                   const DraftBackend::Visitor& visit) const;

  void update(const Paths& outdated, const ProgressListener& on_progress);
  void reconcile(const std::string& path, Paths& wanted);
  void merge_folder(const std::string& path, const Stat& real, Paths& wanted);
  bool empty_folder(const std::string& folder);
  bool restore_parents(const std::string& path);
  void mark_outdated(const std::string& path);
  void move_unmodified_below(const std::string& folder, const ModifiedNames& modified_names,
                             Mirror& target);
  void move_whole(const std::string& path, Mirror& target);

  void install(const std::string& path, const StagedCopy& staged);
  bool keep_if_same(const std::string& path, const Stat& old, const StagedCopy& staged);
  void discard(const std::string& path);
  void discard_unmodified(const std::string& path);
  void discard_unfinished();

  const RealFiles& real_files_;
  Tree storage_;
  Tree copy_;
  Manifest manifest_;
  mutable ChangeFinder change_finder_;
  PathTranslator translator_;
};

// A cache folder keeps one mirror of each folder between sessions, so that a stored draft takes
// only the space of its changes and the next session copies only what is new. Processes share it by
// atomic renames.

/// Moves the cached copy of `top`, if any, into a mirror whose draft's folder is `storage`.
void take_from_cache(const std::string& folder, const std::string& top, Mirror& mirror,
                     const Tree& storage);
/// Moves a mirror's unmodified files below `top` into the cache.
void keep_in_cache(const std::string& folder, const std::string& top, Mirror& mirror,
                   const Tree& storage);

}  // namespace galley::sandbox
