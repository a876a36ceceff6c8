#pragma once

#include <chrono>

#include "galley/sandbox/roots.hpp"
#include "galley/sandbox/tree.hpp"
#include "secrets/known_secrets.hpp"

namespace galley::workspace {

class Workspace;

/// Keeps a workspace's `KnownSecrets` up to date with the environment, and with the env files and
/// credential files in the user's folders, the draft and the editor. Any thread may call it.
///
/// One walk finds the files. Later ones come from the draft's entries and from the watcher of the
/// user's files, so a refresh only checks the few files that it knows.
class ProjectSecrets {
 public:
  explicit ProjectSecrets(Workspace& workspace);

  const std::shared_ptr<secrets::KnownSecrets>& known() const { return known_; }

  /// Reads the files that have changed. It takes the workspace's lock.
  void refresh();
  /// The same before or after a command, which can print any file. Until the watcher has started,
  /// that takes another walk, unless the tree is large and has just been walked.
  void refresh_for_command();
  /// Like `refresh`, but needs no lock, and finds new files only at the top of each root.
  void check_files();
  /// Walks the draft for such files and reads them, without the lock. Returns whether any has been
  /// written since `start`.
  bool find_files_written_since(sandbox::Time start);

  /// Has each check read these absolute paths too, if they are in the draft. They may not exist
  /// yet.
  void expect_files(const std::vector<std::string>& paths);
  /// Has the next refresh read a path that the watcher has reported, if it is one for secrets.
  void note_path(const sandbox::Place& place);
  /// Searches files and folders outside the draft that commands may read, each of them once.
  void add_readable(const std::vector<std::string>& paths);

 private:
  using Clock = std::chrono::steady_clock;

  /// A file as it was when it was last read, on the user's disk and in the draft.
  struct Versions {
    sandbox::Stat real;
    sandbox::Stat in_draft;
  };

  void search(const std::string& top, size_t name_limit);
  void walk_roots();
  void read_draft();
  void read_changed(const std::string& path, Versions& versions);

  Workspace& workspace_;
  const std::shared_ptr<secrets::KnownSecrets> known_ = std::make_shared<secrets::KnownSecrets>();
  /// No thread takes the workspace's lock while it holds this.
  std::mutex mutex_;
  /// By absolute path.
  std::map<std::string, Versions> files_;
  std::set<std::string> readable_;
  /// The tracker's generation at the last look at its entries. The workspace's lock guards it.
  std::uint64_t read_generation_ = 0;
  /// Unset until the first walk.
  std::optional<Clock::time_point> next_walk_;
};

}  // namespace galley::workspace
