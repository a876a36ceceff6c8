#include "changes/git/git_merge.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "changes/git/git_data.hpp"
#include "changes/git/index_copy.hpp"
#include "changes/git/ref_files.hpp"
#include "changes/git/upstreams.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using sandbox::join;

/// A path has several entries while it has a merge conflict.
using StagedByPath = std::map<std::string, std::vector<StagedFile>>;

bool has_part(const std::string& path, std::string_view part) {
  return ("/" + path).find(part) != std::string::npos;
}

/// A branch may have any name, `index` and `config` included.
bool is_named(const std::string& path, std::string_view name) {
  return sandbox::name_of(path) == name && !has_part(path, "/refs/");
}

/// A linked worktree's git folder has no config, and lies two below the one that has.
RepositoryFormat format_at(const ReadOnlyTree& tree, std::string_view git_folder) {
  if (tree.stat(join(git_folder, "commondir")).kind == Kind::file)
    git_folder = sandbox::parent_of(sandbox::parent_of(git_folder));
  const std::string config = join(git_folder, "config");
  if (tree.stat(config).kind != Kind::file) return {};
  return format_in(tree.open_file(config).read(text_limit));
}

IndexCopy copy_of_index(const GitFile& file, const Version& index, const ReadOnlyTree& tree) {
  const std::string git_folder(sandbox::parent_of(file.path));
  return {file.blobs.folder().open_file(index.blob), format_at(file.real, git_folder), tree,
          git_folder};
}

std::optional<StagedByPath> staged_in(const IndexCopy& index) {
  const auto entries = index.entries();
  if (!entries) return std::nullopt;
  StagedByPath staged;
  for (const IndexEntry& entry : *entries) {
    staged[entry.file.path].push_back(entry.file);
  }
  return staged;
}

std::optional<StagedByPath> staged_in(const GitFile& file, const Version& index,
                                      const ReadOnlyTree& tree) {
  if (!index.exists()) return StagedByPath();
  try {
    return staged_in(copy_of_index(file, index, tree));
  } catch (const std::runtime_error& failure) {
    spdlog::warn("cannot read git's index: {}", failure.what());
    return std::nullopt;
  }
}

/// Returns the paths that differ, with their entries in `after`. A removed path has none.
StagedByPath staging_between(const StagedByPath& before, StagedByPath after) {
  for (const auto& [path, entries] : before) {
    if (after[path] == entries) after.erase(path);
  }
  return after;
}

std::optional<Version> merge_index(const GitFile& file, const Version& base,
                                   const Version& proposed, const Version& current) {
  const auto old = staged_in(file, base, file.real);
  const auto drafts = staged_in(file, proposed, file.view);
  auto merged = staged_in(file, current, file.real);
  if (!old || !merged) return std::nullopt;
  if (merged == drafts || old == drafts) return current;
  if (merged == old) return proposed;
  if (!drafts || !current.is_file()) return std::nullopt;

  const StagedByPath by_user = staging_between(*old, *merged);
  const StagedByPath by_draft = staging_between(*old, *drafts);
  for (const auto& [path, entries] : by_draft) {
    if (by_user.contains(path) && by_user.at(path) != entries) return std::nullopt;
    (*merged)[path] = entries;
    if (entries.empty()) merged->erase(path);
  }
  const IndexCopy index = copy_of_index(file, current, file.real);
  // Git would silently let a file replace a folder, and cannot be given an entry's flags.
  if (!index.stage(by_draft) || staged_in(index) != merged) return std::nullopt;
  return file.blobs.keep(index.bytes(), current.mode);
}

std::optional<Version> merge_ref_list(const GitFile& file, const Version& base,
                                      const Version& proposed, const Version& current) {
  const Blobs& blobs = file.blobs;
  const auto text =
      is_reflog(file.path)
          ? merge_logs(blobs.read(base), blobs.read(proposed), blobs.read(current))
          : merge_packed_refs(blobs.read(base), blobs.read(proposed), blobs.read(current));
  if (!text) return std::nullopt;
  if (text->empty() && !proposed.exists()) return proposed;
  return blobs.keep(*text, current.is_file() ? current.mode : proposed.mode);
}

bool same_bytes(const Version& left, const Version& right) {
  return left.kind == right.kind && left.blob == right.blob;
}

}  // namespace

bool same_git_data(const GitFile& file, const Version& users, const Version& proposed) {
  if (same_bytes(users, proposed)) return true;
  if (!is_named(file.path, "index") || !users.is_file() || !proposed.is_file()) return false;
  const auto staged = staged_in(file, users, file.real);
  return staged && staged == staged_in(file, proposed, file.view);
}

Version index_with_commit(const GitFile& file, const std::string& common_folder,
                          const Version& base, const Version& current,
                          const std::string& commit) try {
  if (!base.is_file() || !current.is_file()) return base;
  const IndexCopy older = copy_of_index(file, base, file.real);
  const IndexCopy users = copy_of_index(file, current, file.real);
  const auto before = staged_in(older);
  const auto after = staged_in(users);
  const auto uncommitted =
      users.paths_unlike(commit, join(file.real.path(), join(common_folder, "objects")));
  if (!before || !after || !uncommitted) return base;
  StagedByPath committed = staging_between(*before, *after);
  for (const std::string& path : *uncommitted) {
    committed.erase(path);
  }
  return older.stage(committed) ? file.blobs.keep(older.bytes(), base.mode) : base;
} catch (const std::runtime_error& failure) {
  spdlog::warn("cannot compare {} with a commit: {}", file.path, failure.what());
  return base;
}

bool is_reflog(const std::string& path) {
  const std::string absolute = "/" + path;
  if (absolute.ends_with("/logs/HEAD")) return !has_part(path, "/refs/");
  const size_t logs = absolute.find("/logs/refs/");
  return logs != std::string::npos && absolute.find("/refs/") > logs &&
         !absolute.ends_with("/logs/refs/stash");
}

bool prefers_users_version(const std::string& path) {
  constexpr std::array notes = {"AUTO_MERGE", "COMMIT_EDITMSG", "FETCH_HEAD", "ORIG_HEAD",
                                "TAG_EDITMSG"};
  const bool is_local_ref = has_part(path, "/refs/heads/") || has_part(path, "/refs/tags/");
  if (is_local_ref) return false;
  return std::ranges::count(notes, sandbox::name_of(path)) > 0 || is_object_data(path) ||
         has_part(path, "/refs/remotes/") || has_part(path, "/rr-cache/") ||
         has_part(path, "/lfs/objects/");
}

std::optional<Version> merge_git_data(const GitFile& file, const Version& base,
                                      const Version& proposed, const Version& current) try {
  // A ref must not land without an object that the draft cannot read.
  if (!proposed.is_known() || !current.is_known()) return std::nullopt;
  if (same_bytes(proposed, current) || same_bytes(proposed, base)) return current;
  if (is_named(file.path, "config")) return with_upstreams(file.blobs, base, proposed, current);
  if (same_bytes(current, base)) return proposed;
  if (prefers_users_version(file.path)) return current;
  if (is_named(file.path, "index")) return merge_index(file, base, proposed, current);
  const bool is_list = is_reflog(file.path) || is_named(file.path, "packed-refs");
  if (!is_list || proposed.is_folder() || current.is_folder()) return std::nullopt;
  // The log of a deleted branch goes whole.
  if (!proposed.exists() && has_part(file.path, "/logs/refs/")) return proposed;
  return merge_ref_list(file, base, proposed, current);
} catch (const std::runtime_error& failure) {
  spdlog::warn("cannot merge {}: {}", file.path, failure.what());
  return std::nullopt;
}

}  // namespace galley::changes
