#include "changes/landing/step_writer.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <span>
#include <thread>

#include "changes/git/git_data.hpp"
#include "changes/git/git_merge.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/parallel.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// Beyond this many steps, flushing the whole file system is quicker than flushing each file.
constexpr size_t few_steps = 64;

constexpr std::string_view lock_marker = "held by a galley landing\n";

/// More than there may be cores, since replacing a file often waits for the disk.
constexpr size_t writing_threads = 8;

std::string temporary_name(std::int64_t landing, size_t thread) {
  const std::string name = fmt::format(".galley-landing-{}", landing);
  return thread == 0 ? name : fmt::format("{}-{}", name, thread);
}

bool needs_git_lock(const Place& place, const Step& step) {
  return step.role == Role::git && !is_object_data(place.path);
}

/// Takes the lock that git itself takes to change a file of its data.
class GitLock {
 public:
  GitLock(const Tree& tree, const Place& place, const Step& step) : tree_(tree) {
    if (!needs_git_lock(place, step)) return;
    const std::string path = place.path + ".lock";
    for (int attempt = 0; !tree.create_exclusive(path, lock_marker); ++attempt) {
      if (attempt == 20) throw Error("git holds {}", sandbox::join(tree.path(), path));
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    path_ = path;
  }
  ~GitLock() {
    try {
      if (!path_.empty()) tree_.remove(path_);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): git names a stale lock.
    }
  }
  GitLock(const GitLock&) = delete;
  GitLock& operator=(const GitLock&) = delete;

 private:
  const Tree& tree_;
  std::string path_;
};

/// Carries out steps. Each path is at all times wholly old or wholly new, or briefly absent where a
/// file and a folder trade places.
class Writer {
 public:
  Writer(const std::vector<Tree>& real, const Blobs& blobs, const Steps& steps,
         std::int64_t landing, size_t threads)
      : real_(real),
        blobs_(blobs),
        steps_(steps),
        landing_(landing),
        threads_(threads),
        is_small_(steps.size() <= few_steps) {}

  void write() const {
    for (const auto& [place, step] : steps_) {
      if (step.before.is_folder()) set_mode(place, step.before.mode | S_IRWXU);
    }
    for (const auto& [place, step] : steps_ | std::views::reverse) {
      if (needs_removal(step) && !is_removed_last(place, step)) remove(place, step);
    }
    for (const auto& [place, step] : steps_) {
      if (!step.after.is_folder() || step.before.is_folder()) continue;
      real_[place.layer].make_folders(place.path);
      real_[place.layer].give_to_folder_owner(place.path);
    }
    write_files();
    for (const auto& [place, step] : steps_ | std::views::reverse) {
      if (needs_removal(step) && is_removed_last(place, step)) remove(place, step);
    }
    for (const auto& [place, step] : steps_ | std::views::reverse) {
      if (step.after.is_folder()) set_mode(place, step.after.mode);
    }
    if (!is_small_) std::ranges::for_each(real_, &Tree::flush);
  }

 private:
  using File = const Steps::value_type*;

  /// One file's turn to be written.
  struct Writing {
    Time modified = now();
    size_t thread = 0;
  };

  static bool is_linked(const Step& step) {
    return step.role == Role::ordinary && step.seen.links > 1 && step.before.is_file() &&
           step.after.is_file();
  }

  /// Git reads its files while they land, and a hard link needs its first name.
  static bool must_wait_for_earlier(File file) {
    return file->second.role == Role::git || is_linked(file->second);
  }

  static bool needs_removal(const Step& step) {
    return step.before.exists() &&
           (!step.after.exists() || step.before.is_folder() != step.after.is_folder());
  }

  /// Git needs a loose ref or an old table until the list that replaces it has been written.
  bool is_removed_last(Place place, const Step& step) const {
    if (step.role != Role::git) return false;
    for (; !place.path.empty(); place = parent_of(place)) {
      const auto own = steps_.find(place);
      if (own != steps_.end() && own->second.after.exists() && needs_removal(own->second))
        return false;
    }
    return true;
  }

  void set_mode(const Place& place, mode_t mode) const {
    const Tree& tree = real_[place.layer];
    if (tree.stat(place.path).mode != mode) tree.set_mode(place.path, mode);
  }

  void require_unchanged(const Place& place, sandbox::Stat expected) const {
    const Tree& tree = real_[place.layer];
    const sandbox::Stat actual = tree.stat(place.path);
    // Replacing one hard link changes this time for the others.
    expected.changed = actual.changed;
    if (actual != expected) {
      throw Error("{} changed during the landing", sandbox::join(tree.path(), place.path));
    }
  }

  void remove(const Place& place, const Step& step) const {
    const Tree& tree = real_[place.layer];
    if (step.before.is_folder()) {
      if (step.after.exists() || tree.list(place.path).empty()) tree.remove(place.path);
      return;
    }
    const GitLock lock(tree, place, step);
    require_unchanged(place, step.seen);
    tree.remove(place.path);
  }

  void write_files() const {
    std::vector<File> files;
    for (const auto& step : steps_) {
      if (!step.second.after.blob.empty()) files.push_back(&step);
    }
    std::ranges::stable_sort(files, {}, [](const auto* file) { return file->second.order; });
    // The names of one file that get the same content stay hard links of each other.
    std::map<std::tuple<size_t, std::uint64_t, std::string>, std::string> first_names;
    for (auto next = files.begin(); next != files.end(); ++next) {
      const auto waiting = std::find_if(next, files.end(), must_wait_for_earlier);
      write_together({next, waiting});
      next = waiting;
      if (next == files.end()) break;
      const auto& [place, step] = **next;
      const std::string& source =
          is_linked(step)
              ? first_names
                    .try_emplace({place.layer, step.seen.inode, to_string(step.after)}, place.path)
                    .first->second
              : place.path;
      write_file(place, step, source, {});
    }
  }

  /// The files get their times in the given order, whichever is finished first.
  void write_together(std::span<const File> files) const {
    std::mutex taking;
    sandbox::repeat_on_threads(files.size() > few_steps ? threads_ : 1, [&](size_t thread) {
      std::unique_lock lock(taking);
      if (files.empty()) return false;
      const auto& [place, step] = *files.front();
      files = files.subspan(1);
      const Writing writing{.thread = thread};
      lock.unlock();
      write_file(place, step, place.path, writing);
      return true;
    });
  }

  /// A shell's prompt may run `git status`, which rewrites the index, at any moment.
  sandbox::Stat replaced_by(const Place& place, const Step& step) const {
    if (needs_removal(step)) return {};
    if (step.role != Role::git || !step.before.is_file()) return step.seen;
    const Tree& tree = real_[place.layer];
    const sandbox::Stat actual = tree.stat(place.path);
    const bool means_the_same =
        actual != step.seen &&
        same_git_data({blobs_, place.path, tree}, blobs_.capture(tree, place.path), step.before);
    return means_the_same ? actual : step.seen;
  }

  /// Makes a hard link if `source` is another path.
  void write_file(const Place& place, const Step& step, const std::string& source,
                  const Writing& writing) const {
    const Tree& tree = real_[place.layer];
    const GitLock lock(tree, place, step);
    const sandbox::WriteOptions options{.modified = writing.modified,
                                        .temporary = temporary_name(landing_, writing.thread),
                                        .durable = is_small_,
                                        .replaces = replaced_by(place, step)};
    try {
      if (source == place.path) {
        blobs_.write(step.after, tree, place.path, options);
      } else {
        tree.write_hard_link(place.path, source, options);
      }
    } catch (const std::system_error& failure) {
      if (failure.code() == std::errc::device_or_resource_busy)
        require_unchanged(place, options.replaces.value_or(step.seen));
      throw;
    }
    if (!step.before.is_file() || !step.after.is_file()) tree.give_to_folder_owner(place.path);
  }

  const std::vector<Tree>& real_;
  const Blobs& blobs_;
  const Steps& steps_;
  std::int64_t landing_;
  size_t threads_;
  bool is_small_;
};

void remove_temporaries(const std::vector<Tree>& real, const Steps& steps, std::int64_t landing) {
  std::set<Place> folders;
  for (const auto& [place, step] : steps) {
    folders.insert(parent_of(place));
  }
  for (const Place& folder : folders) {
    for (size_t thread = 0; thread < writing_threads; ++thread) {
      real.at(folder.layer).remove(sandbox::join(folder.path, temporary_name(landing, thread)));
    }
  }
}

void remove_own_lock(const Tree& tree, const Place& place, const Step& step) {
  const std::string lock = place.path + ".lock";
  if (needs_git_lock(place, step) && tree.stat(lock).kind == Kind::file &&
      tree.open_file(lock).read(lock_marker.size()) == lock_marker) {
    tree.remove(lock);
  }
}

}  // namespace

void flush_old_versions(const Blobs& blobs, const Steps& steps) {
  if (steps.size() > few_steps) {
    blobs.folder().flush();
    return;
  }
  for (const auto& [place, step] : steps) {
    blobs.flush(step.before);
  }
}

void write_steps(const std::vector<Tree>& real, const Blobs& blobs, const Steps& steps,
                 std::int64_t landing) {
  Writer(real, blobs, steps, landing, writing_threads).write();
}

void write_steps_in_turn(const std::vector<Tree>& real, const Blobs& blobs, const Steps& steps,
                         std::int64_t landing) {
  Writer(real, blobs, steps, landing, 1).write();
}

void remove_leftovers(const std::vector<Tree>& real, const Steps& steps, std::int64_t landing) {
  remove_temporaries(real, steps, landing);
  for (const auto& [place, step] : steps) {
    remove_own_lock(real.at(place.layer), place, step);
  }
}

}  // namespace galley::changes
