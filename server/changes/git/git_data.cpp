#include "changes/git/git_data.hpp"

#include <fnmatch.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "base/text.hpp"
#include "changes/git/index_copy.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using sandbox::join;

constexpr std::array inert_paths = {
    // Heads, and the state of a merge, commit or bisection
    "HEAD", "ORIG_HEAD", "FETCH_HEAD", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "MERGE_RR",
    "MERGE_AUTOSTASH", "AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "SQUASH_MSG",
    "COMMIT_EDITMSG", "TAG_EDITMSG", "BISECT_START", "BISECT_LOG", "BISECT_TERMS", "BISECT_NAMES",
    "BISECT_EXPECTED_REV", "BISECT_ANCESTORS_OK",
    // The index, refs and logs
    "index", "packed-refs", "shallow", "refs", "reftable", "logs", "rr-cache",
    // These three may name programs, which `names_a_program` checks.
    "rebase-merge", "rebase-apply", "sequencer"};

constexpr std::array object_folders = {
    "objects",       "objects/[0-9a-f][0-9a-f]", "objects/pack", "lfs", "lfs/objects",
    "lfs/objects/*", "lfs/objects/*/*"};
constexpr std::array object_files = {"objects/[0-9a-f][0-9a-f]/[0-9a-f]*", "objects/pack/pack-*",
                                     "lfs/objects/*/*/[0-9a-f]*", "sharedindex.[0-9a-f]*"};

bool matches(std::span<const char* const> patterns, const std::string& path) {
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return ::fnmatch(pattern, path.c_str(), FNM_PATHNAME) == 0;
  });
}

/// An interrupted rebase or cherry-pick can name programs for `--continue` to run.
bool names_a_program(const ReadOnlyTree& view, const std::string& path) {
  const std::string_view name = sandbox::name_of(path);
  const auto content = [&] { return view.open_file(path).read(text_limit); };
  if (name == "strategy") return true;
  if (name == "opts") return content().find("strategy") != std::string::npos;
  if (name == "apply-opt") return content().find("--unsafe") != std::string::npos;
  if (name != "git-rebase-todo" && name != "todo") return false;
  const std::string todo = content();
  return std::ranges::any_of(split_lines(todo), [](std::string_view line) {
    return trim(line).starts_with("exec") || trim(line).starts_with('x');
  });
}

class Classifier {
 public:
  Classifier(const sandbox::DraftBackend& backend, const Place& place)
      : real_(backend.real(place.layer)),
        view_(backend.view(place.layer)),
        path_(place.path),
        proposed_(view_.stat(place.path).kind) {}

  GitPart within(const std::string& git_folder) const {
    const std::string part(sandbox::relative_to(path_, git_folder));
    // Without HEAD, git would look for another repository, such as one laid out in the work tree.
    if (view_.stat(join(git_folder, "HEAD")).kind != Kind::file) return GitPart::unsafe;
    if (part.empty()) return GitPart::inert;
    const std::string_view top = sandbox::components(part).front();
    if (top == "modules" || top == "worktrees") return nested_in(join(git_folder, top));
    if (top == "objects" || top == "lfs" || top.starts_with("sharedindex.")) return object(part);
    if (part.ends_with(".lock") || top == "gc.log" || top == "gc.pid") return GitPart::needless;
    if (part == "info" && proposed_ == Kind::folder) return existing_folder();
    if (part == "info/refs") return GitPart::needless;
    if (!matches(inert_paths, std::string(top))) return GitPart::unsafe;
    if (proposed_ == Kind::absent || proposed_ == Kind::folder) return GitPart::inert;
    if (proposed_ != Kind::file) return GitPart::unsafe;
    const bool is_state = top.starts_with("rebase-") || top == "sequencer";
    return is_state && names_a_program(view_, path_) ? GitPart::unsafe : GitPart::inert;
  }

 private:
  /// Submodules and linked worktrees have git folders of their own.
  GitPart nested_in(const std::string& container) const {
    std::string folder = container;
    for (const std::string_view name :
         sandbox::components(sandbox::relative_to(path_, container))) {
      folder = join(folder, name);
      if (real_.stat(join(folder, "HEAD")).kind == Kind::file) return within(folder);
    }
    return existing_folder();
  }

  GitPart existing_folder() const {
    const bool stays = proposed_ == Kind::folder && real_.stat(path_).kind == Kind::folder;
    return stays ? GitPart::inert : GitPart::unsafe;
  }

  /// Objects are only added: the user may have come to need one that `git gc` saw as garbage.
  GitPart object(const std::string& part) const {
    if (proposed_ == Kind::folder && matches(object_folders, part)) return GitPart::inert;
    const bool is_new = proposed_ == Kind::file && real_.stat(path_).kind == Kind::absent;
    return is_new && matches(object_files, part) ? GitPart::inert : GitPart::needless;
  }

  const ReadOnlyTree& real_;
  const ReadOnlyTree& view_;
  const std::string& path_;
  Kind proposed_;
};

/// Returns the common git folder that a tree's `.git` file leads to, or "". Following the file
/// takes too long to do for each changed path, so the answer is kept while the file stays the same.
std::string folder_behind_git_file(const ReadOnlyTree& tree) {
  thread_local std::map<std::string, std::pair<sandbox::Stat, std::string>> known;
  const sandbox::Stat git_file = tree.stat(".git");
  if (git_file.kind != Kind::file) return "";
  auto& [seen, folder] = known[tree.path()];
  if (seen != git_file || folder.empty()) {
    seen = git_file;
    folder = sandbox::repository_at(tree.path()).value_or(sandbox::GitLayout()).common_folder;
  }
  return folder;
}

/// Returns the git folder that a place is in, if that lies in a worktree under a name of its own.
std::optional<std::string> separate_git_folder(const sandbox::DraftBackend& backend,
                                               const Place& place) {
  for (size_t layer = 0; layer < backend.layers().size(); ++layer) {
    const auto folder =
        sandbox::locate(backend.layers(), folder_behind_git_file(backend.real(layer)));
    if (folder && folder->layer == place.layer && sandbox::is_within(place.path, folder->path))
      return folder->path;
  }
  return std::nullopt;
}

/// A linked worktree's git folder has no config, and lies two below the one that has.
RepositoryFormat format_at(const ReadOnlyTree& tree, std::string_view git_folder) {
  if (tree.stat(join(git_folder, "commondir")).kind == Kind::file)
    git_folder = sandbox::parent_of(sandbox::parent_of(git_folder));
  const std::string config = join(git_folder, "config");
  if (tree.stat(config).kind != Kind::file) return {};
  return format_in(tree.open_file(config).read(text_limit));
}

std::optional<std::vector<IndexEntry>> entries_of_index(const Blobs& blobs, const Version& index,
                                                        const ReadOnlyTree& tree,
                                                        const std::string& git_folder) {
  try {
    const sandbox::Fd file = blobs.folder().open_file(index.blob);
    return IndexCopy(file, format_at(tree, git_folder), tree, git_folder).entries();
  } catch (const std::runtime_error& failure) {
    spdlog::warn("cannot read git's index: {}", failure.what());
    return std::nullopt;
  }
}

}  // namespace

GitPart classify_git_part(const sandbox::DraftBackend& backend, const Place& place) {
  if (backend.layers().at(place.layer).is_git_folder) return Classifier(backend, place).within("");
  const auto prefix = sandbox::dot_git_prefix(place.path);
  if (!prefix) {
    const auto separate = separate_git_folder(backend, place);
    return separate ? Classifier(backend, place).within(*separate) : GitPart::none;
  }
  const bool stays = backend.real(place.layer).stat(join(*prefix, "HEAD")).kind != Kind::absent &&
                     backend.view(place.layer).stat(*prefix).kind == Kind::folder;
  return stays ? Classifier(backend, place).within(std::string(*prefix)) : GitPart::none;
}

bool is_object_data(const std::string& path) {
  const auto names =
      sandbox::components(sandbox::relative_to(path, sandbox::dot_git_prefix(path).value_or("")));
  for (auto name = names.begin(); name != names.end() && *name != "refs"; ++name) {
    const auto next = std::next(name);
    if (name->starts_with("sharedindex.") && next == names.end()) return true;
    if (*name == "objects" && (next == names.end() || next->size() == 2 || *next == "pack"))
      return true;
  }
  return false;
}

bool same_git_data(const Blobs& blobs, const std::string& path, const Version& left,
                   const Version& right, const ReadOnlyTree& tree) {
  if (left == right) return true;
  if (sandbox::name_of(path) != "index" || !left.is_file() || !right.is_file()) return false;
  const std::string git_folder(sandbox::parent_of(path));
  const auto first = entries_of_index(blobs, left, tree, git_folder);
  const auto second = first ? entries_of_index(blobs, right, tree, git_folder) : std::nullopt;
  return first && second &&
         std::ranges::equal(*first, *second, {}, &IndexEntry::file, &IndexEntry::file);
}

}  // namespace galley::changes
