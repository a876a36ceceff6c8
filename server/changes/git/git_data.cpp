#include "changes/git/git_data.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "base/text.hpp"
#include "galley/sandbox/git_layout.hpp"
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

class Classifier {
 public:
  Classifier(const sandbox::DraftBackend& backend, const Place& place)
      : real_(backend.real(place.layer)),
        view_(backend.view(place.layer)),
        path_(place.path),
        proposed_(view_.stat(place.path).kind),
        is_prepared_(backend.is_prepared()) {}

  GitPath within(const std::string& git_folder) const {
    const std::string_view part = sandbox::relative_to(path_, git_folder);
    // Without HEAD, git would look for another repository, such as one laid out in the work tree.
    const Kind head = view_.stat(join(git_folder, "HEAD")).kind;
    const bool is_not_copied = head == Kind::absent && !is_prepared_ && part != "HEAD";
    if (head != Kind::file && !is_not_copied) return {GitPart::unsafe, git_folder};
    if (part.empty()) return {GitPart::inert, git_folder};
    const std::string_view top = sandbox::components(part).front();
    if (top != "modules" && top != "worktrees") return {judge(std::string(part)), git_folder};
    const auto nested = nested_in(join(git_folder, top));
    if (!nested) return {existing_folder(), git_folder};
    return top == "modules" ? *nested : GitPath{nested->part, git_folder};
  }

 private:
  GitPart judge(const std::string& part) const {
    const std::string_view top = sandbox::components(part).front();
    const bool has_objects = top == "objects" || top == "lfs" || top.starts_with("sharedindex.");
    if (part.ends_with(".lock") || (has_objects && sandbox::name_of(part).starts_with("tmp")))
      return GitPart::temporary;
    if (has_objects) return object(part);
    if (top == "gc.log" || top == "gc.pid" || part == "info/refs") return GitPart::needless;
    if (part == "info" && proposed_ == Kind::folder) return existing_folder();
    if (part == "config" && proposed_ == Kind::file && real_.stat(path_).kind == Kind::file)
      return GitPart::inert;
    const bool is_plain =
        proposed_ == Kind::absent || proposed_ == Kind::folder || proposed_ == Kind::file;
    return is_plain && matches(inert_paths, std::string(top)) ? GitPart::inert : GitPart::unsafe;
  }

  /// Submodules and linked worktrees have git folders of their own.
  std::optional<GitPath> nested_in(const std::string& container) const {
    std::string folder = container;
    for (const std::string_view name :
         sandbox::components(sandbox::relative_to(path_, container))) {
      folder = join(folder, name);
      if (real_.stat(join(folder, "HEAD")).kind == Kind::file) return within(folder);
    }
    return std::nullopt;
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
  bool is_prepared_;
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

}  // namespace

GitPath classify_git_path(const sandbox::DraftBackend& backend, const Place& place) {
  if (backend.layers().at(place.layer).is_git_folder) return Classifier(backend, place).within("");
  const auto prefix = sandbox::dot_git_prefix(place.path);
  if (!prefix) {
    const auto separate = separate_git_folder(backend, place);
    return separate ? Classifier(backend, place).within(*separate) : GitPath();
  }
  const bool stays = backend.real(place.layer).stat(join(*prefix, "HEAD")).kind != Kind::absent &&
                     backend.view(place.layer).stat(*prefix).kind == Kind::folder;
  return stays ? Classifier(backend, place).within(std::string(*prefix)) : GitPath();
}

bool is_in_git_data(const sandbox::DraftBackend& backend, const Place& place) {
  return classify_git_path(backend, place).part != GitPart::none;
}

bool names_a_program(const Blobs& blobs, const std::string& path, const Version& version) {
  const std::string_view folder = sandbox::name_of(sandbox::parent_of(path));
  if (!version.is_file() || (!folder.starts_with("rebase-") && folder != "sequencer")) return false;
  const std::string_view name = sandbox::name_of(path);
  const auto mentions = [&](std::string_view word) {
    return lower_case(blobs.read(version)).find(word) != std::string::npos;
  };
  if (name == "strategy") return true;
  if (name == "opts") return mentions("strategy");
  if (name == "apply-opt") return mentions("--unsafe");
  if (name != "git-rebase-todo" && name != "todo") return false;
  const std::string todo = blobs.read(version);
  return std::ranges::any_of(split_lines(todo), [](std::string_view line) {
    return trim(line).starts_with("exec") || trim(line).starts_with('x');
  });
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

}  // namespace galley::changes
