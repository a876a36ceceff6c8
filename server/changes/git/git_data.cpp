#include "changes/git/git_data.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "base/text.hpp"
#include "changes/diff/libgit2.hpp"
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
    "index", "sharedindex.*", "packed-refs", "shallow", "refs", "reftable", "logs", "rr-cache",
    // These three may name programs, which `names_a_program` checks.
    "rebase-merge", "rebase-apply", "sequencer"};

constexpr std::array object_folders = {
    "objects",       "objects/[0-9a-f][0-9a-f]", "objects/pack", "lfs", "lfs/objects",
    "lfs/objects/*", "lfs/objects/*/*"};
constexpr std::array object_files = {"objects/[0-9a-f][0-9a-f]/[0-9a-f]*", "objects/pack/pack-*",
                                     "lfs/objects/*/*/[0-9a-f]*"};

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
    if (top == "objects" || top == "lfs") return object(part);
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

bool same_entry(const git_index_entry& left, const git_index_entry& right) {
  return std::strcmp(left.path, right.path) == 0 && left.mode == right.mode &&
         left.flags == right.flags && left.flags_extended == right.flags_extended &&
         git_oid_equal(&left.id, &right.id) != 0;
}

}  // namespace

GitPart classify_git_part(const sandbox::DraftBackend& backend, const Place& place) {
  if (backend.layers().at(place.layer).is_git_folder) return Classifier(backend, place).within("");
  const auto prefix = sandbox::dot_git_prefix(place.path);
  if (!prefix) return GitPart::none;
  const bool stays = backend.real(place.layer).stat(join(*prefix, "HEAD")).kind != Kind::absent &&
                     backend.view(place.layer).stat(*prefix).kind == Kind::folder;
  return stays ? Classifier(backend, place).within(std::string(*prefix)) : GitPart::none;
}

bool is_object_data(const std::string& path) {
  const auto names =
      sandbox::components(sandbox::relative_to(path, sandbox::dot_git_prefix(path).value_or("")));
  for (auto name = names.begin(); name != names.end() && *name != "refs"; ++name) {
    const auto next = std::next(name);
    if (*name == "objects" && (next == names.end() || next->size() == 2 || *next == "pack"))
      return true;
  }
  return false;
}

bool same_git_data(const Blobs& blobs, const std::string& path, const Version& left,
                   const Version& right) {
  if (left == right) return true;
  if (sandbox::name_of(path) != "index" || !left.is_file() || !right.is_file()) return false;
  const auto first = open_index(blobs.path_of(left));
  const auto second = open_index(blobs.path_of(right));
  if (!first || !second) return false;
  const size_t count = git_index_entrycount(first.get());
  if (count != git_index_entrycount(second.get())) return false;
  for (size_t at = 0; at < count; ++at) {
    if (!same_entry(*git_index_get_byindex(first.get(), at),
                    *git_index_get_byindex(second.get(), at))) {
      return false;
    }
  }
  return true;
}

}  // namespace galley::changes
