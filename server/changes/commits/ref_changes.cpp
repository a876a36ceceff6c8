#include "changes/commits/ref_changes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/git/git_data.hpp"
#include "changes/git/ref_files.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

using sandbox::join;

namespace {

constexpr const char* moved_head_reason = "you have committed, or changed branch, meanwhile";

std::string common_folder_above(const ReadOnlyTree& tree, std::string_view path) {
  do {
    path = sandbox::parent_of(path);
  } while (!path.empty() && (tree.stat(join(path, "objects")).kind == Kind::absent ||
                             tree.stat(join(path, "HEAD")).kind != Kind::file));
  return std::string(path);
}

/// Each line of a reflog starts with the old id and the new one. Zeros stand for no commit.
std::vector<std::string> ids_in(std::string_view log) {
  std::vector<std::string> ids;
  for (const LoggedMove& move : moves_in(log)) {
    for (const std::string& id : {move.from, move.to}) {
      ids.push_back(id.find_first_not_of('0') == std::string::npos ? "" : id);
    }
  }
  return ids;
}

}  // namespace

RefChanges::RefChanges(const Blobs& blobs, const ReadOnlyTree& real,
                       const std::vector<FileChange>& files, bool is_undo)
    : blobs_(blobs), real_(real), is_undo_(is_undo) {
  for (const FileChange& file : files) {
    if (!is_object_data(file.place.path) && !file.before.is_folder() && !file.after.is_folder())
      files_.emplace(file.place.path, file);
  }
  for (const auto& [path, file] : files_) {
    unpack_if_deleted(*repositories_.insert(common_folder_above(real, path)).first, path);
  }
}

std::string RefChanges::read(const std::string& path, Side side) const {
  if (side == &FileChange::after && packed_refs_.contains(path)) return packed_refs_.at(path);
  if (const auto file = files_.find(path); file != files_.end())
    return (file->second.*side).is_file() ? blobs_.read(file->second.*side) : "";
  return real_.stat(path).kind == Kind::file ? real_.open_file(path).read() : "";
}

bool RefChanges::is_deleted(const std::string& path) const {
  return files_.contains(path) && !files_.at(path).after.exists();
}

/// A `git gc` in the draft removes the files of refs too, but leaves their logs. Tags have no logs,
/// so only an undo is sure to mean that one is deleted.
void RefChanges::unpack_if_deleted(const std::string& repository, const std::string& path) {
  const std::string name(sandbox::relative_to(path, repository));
  if (!name.starts_with("refs/") || !is_deleted(path)) return;
  if (!is_deleted(join(repository, "logs/" + name)) &&
      !(is_undo_ && name.starts_with("refs/tags/")))
    return;
  const std::string list = join(repository, "packed-refs");
  const std::string text = read(list, &FileChange::after);
  if (!packed_id(text, name).empty()) packed_refs_[list] = without_packed_ref(text, name);
}

std::string RefChanges::head_of(const std::string& repository, const std::string& worktree,
                                Side side) const {
  constexpr int symbolic_depth_limit = 5;
  std::string value(trim(read(join(worktree, "HEAD"), side)));
  for (int depth = 0; depth < symbolic_depth_limit && value.starts_with("ref: "); ++depth) {
    const std::string name(split_first_word(value).second);
    if (name.find("..") != std::string::npos || !name.starts_with("refs/")) return "";
    value = trim(read(join(repository, name), side));
    if (value.empty()) value = packed_id(read(join(repository, "packed-refs"), side), name);
  }
  return value;
}

/// The lines that the change adds to HEAD's log say where its index began and ended. They hold if
/// HEAD gets to that end, from a commit that the draft has had checked out.
bool RefChanges::moves_head_as_logged(const std::string& repository,
                                      const std::string& worktree) const {
  const std::string users = head_of(repository, worktree, &FileChange::before);
  const std::string result = head_of(repository, worktree, &FileChange::after);
  const std::string log = join(worktree, "logs/HEAD");
  if (!files_.contains(log)) return users == result || real_.stat(log).kind != Kind::file;

  const std::string shorter = read(log, is_undo_ ? &FileChange::after : &FileChange::before);
  const std::string longer = read(log, is_undo_ ? &FileChange::before : &FileChange::after);
  std::vector<std::string> ids = ids_in(log_lines_missing_from(shorter, longer));
  if (is_undo_) std::ranges::reverse(ids);
  if (ids.empty()) return users == result || longer.empty();
  if (ids.front() == ids.back() && users == result) return true;
  return result == ids.back() && std::ranges::count(ids, users) > 0;
}

/// Any commit that had seen one of these files would have removed it.
bool RefChanges::interrupts_merge(const std::string& repository,
                                  const std::string& worktree) const {
  const auto stays = [&](const char* name) {
    const std::string path = join(worktree, name);
    return !files_.contains(path) && real_.stat(path).kind == Kind::file;
  };
  return (stays("MERGE_HEAD") || stays("CHERRY_PICK_HEAD") || stays("REVERT_HEAD")) &&
         head_of(repository, worktree, &FileChange::before) !=
             head_of(repository, worktree, &FileChange::after);
}

std::optional<std::string> RefChanges::head_conflict() const {
  for (const std::string& repository : repositories_) {
    std::vector<std::string> worktrees = {repository};
    for (const std::string& name : real_.list(join(repository, "worktrees"))) {
      worktrees.push_back(join(repository, "worktrees/" + name));
    }
    for (const std::string& worktree : worktrees) {
      if (interrupts_merge(repository, worktree)) return "you are in the middle of a merge";
      if (!moves_head_as_logged(repository, worktree)) return moved_head_reason;
    }
  }
  return std::nullopt;
}

std::string git_conflict_reason(const std::string& path) {
  if (path.ends_with("index")) return "you have staged or committed the same files meanwhile";
  if (path.ends_with("refs/stash")) return "you have used the stash meanwhile";
  return moved_head_reason;
}

}  // namespace galley::changes
