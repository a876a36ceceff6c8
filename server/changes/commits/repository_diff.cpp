#include "changes/commits/repository_diff.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "changes/git/git_merge.hpp"
#include "changes/git/upstreams.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

constexpr size_t listed_commits_limit = 50;
constexpr size_t examined_commits_limit = 1000;
constexpr size_t message_limit = 4000;
constexpr size_t commit_log_limit = size_t{64} << 20;
constexpr size_t patch_size_limit = size_t{128} << 10;
constexpr size_t patched_paths_limit = 500;
constexpr char commit_marker = '\x01';

/// While one of these files exists, that operation has not finished.
constexpr auto operations = std::to_array<std::pair<const char*, const char*>>({
    {"rebase-merge", "rebase"},
    {"rebase-apply", "rebase"},
    {"MERGE_HEAD", "merge"},
    {"CHERRY_PICK_HEAD", "cherry-pick"},
    {"REVERT_HEAD", "revert"},
    {"BISECT_START", "bisection"},
});

/// One line of git's `--raw` format.
struct RawChange {
  std::string path;
  char status = 'M';
  StoredFile after;
  std::string before_id;
};

RawChange parse_raw(std::string_view line, std::string path) {
  const std::vector<std::string> fields = split(trim(line), ' ');
  const auto mode = static_cast<mode_t>(std::stoul(fields.at(1), nullptr, 8));
  return {std::move(path),
          fields.at(4).at(0),
          {mode, mode == 0 ? "" : fields.at(3)},
          fields.at(4) == "A" ? "" : fields.at(2)};
}

std::vector<RawChange> raw_diff(const RepositoryCopy& repository,
                                std::vector<std::string> arguments) {
  arguments.insert(arguments.begin() + 1, {"-z", "-r", "--raw", "--no-abbrev", "--no-renames"});
  const std::vector<std::string> fields = split(repository.run(arguments), '\0');
  std::vector<RawChange> changes;
  for (size_t index = 0; index + 1 < fields.size(); index += 2) {
    changes.push_back(parse_raw(fields[index], fields[index + 1]));
  }
  return changes;
}

std::map<std::string, StoredFile> staged_changes(const RepositoryCopy& repository,
                                                 const Refs& refs) {
  std::map<std::string, StoredFile> staged;
  for (RawChange& change :
       raw_diff(repository, {"diff-index", "--cached", repository.head_or_empty_tree(refs)})) {
    staged[change.path] = std::move(change.after);
  }
  return staged;
}

/// Maps the id of each stash to its message.
std::map<std::string, std::string> stashes_in(const RepositoryCopy& repository, const Refs& refs) {
  std::map<std::string, std::string> stashes;
  if (!refs.ids.contains("refs/stash")) return stashes;
  const std::string listing = repository.run({"log", "-g", "--format=%H %gs", "refs/stash", "--"});
  for (const std::string_view line : split_lines(listing)) {
    stashes.emplace(split_first_word(line));
  }
  return stashes;
}

/// The third parent of a stash holds its untracked files.
std::vector<RawChange> changes_in_stash(const RepositoryCopy& repository, const std::string& id) {
  std::vector<RawChange> changes = raw_diff(repository, {"diff-tree", id + "^", id});
  const std::vector<std::string> parents = split(repository.run({"rev-parse", id + "^@"}), '\n');
  if (parents.size() < 3) return changes;
  std::ranges::move(raw_diff(repository, {"diff-tree", "--root", "--no-commit-id", parents[2]}),
                    std::back_inserter(changes));
  return changes;
}

size_t count_commits(const RepositoryCopy& repository, const std::string& revisions) {
  return parse_count(trim(repository.run({"rev-list", "--count", "--stdin"}, revisions)))
      .value_or(0);
}

/// Added lines start with `>`, which no header of a patch does.
constexpr const char* added_line_marker = "--output-indicator-new=>";

/// Calls `visit` with the last commit's header, the file's header and each added line of a patch.
void for_each_added_line(std::string_view patch, const auto& visit) {
  std::string_view commit;
  std::string_view file;
  for (const std::string_view line : split_lines(patch)) {
    if (line.starts_with("commit ")) commit = line;
    if (line.starts_with("diff --git ")) file = line;
    if (line.starts_with('>') && !trim(line.substr(1)).empty()) visit(commit, file, line.substr(1));
  }
}

bool has_file(const Change& change, const std::string& path) {
  return std::ranges::any_of(change.files, [&](const FileChange& file) {
    return file.place.path == sandbox::join(change.place.path, path);
  });
}

}  // namespace

RepositoryDiff::RepositoryDiff(const sandbox::DraftBackend& backend, const Blobs& blobs,
                               const Change& change, const std::string& scratch_folder)
    : after_(backend, blobs, change, &FileChange::after, scratch_folder), new_refs_(after_.refs()) {
  const RepositoryCopy before(backend, blobs, change, &FileChange::before, scratch_folder);
  old_refs_ = before.refs();
  if (new_refs_.warnings != old_refs_.warnings && !new_refs_.warnings.empty())
    throw Error("{}", trim(new_refs_.warnings));
  compare_refs();
  require_objects();
  read_commits();
  compare_heads();
  compare_stashes(before);
  const bool has_index = has_file(change, after_.own_path("index"));
  if (has_index) compare_indexes(before);
  for (const auto& [file, operation] : operations) {
    if (after_.folder().stat(after_.own_path(file)).kind != Kind::absent)
      summary_.unfinished = operation;
  }
  list_other_files(blobs, change);
  // Flags such as skip-worktree are in no diff.
  if (has_index && summary_.is_empty()) summary_.other_files.emplace_back("index");
}

void RepositoryDiff::compare_refs() {
  std::map<std::string, RefMove> moves;
  for (const auto& [name, id] : old_refs_.ids) {
    moves[name] = {name, id};
    known_ += fmt::format("^{}\n", id);
  }
  if (!old_refs_.head.empty()) known_ += fmt::format("^{}\n", old_refs_.head);
  std::string all_new;
  for (const auto& [name, id] : new_refs_.ids) {
    moves.try_emplace(name, RefMove{name}).first->second.after = id;
    all_new += fmt::format("^{}\n", id);
  }
  for (auto& [name, move] : moves) {
    if (move.before == move.after) continue;
    const bool is_local = name != "refs/stash" && !name.starts_with("refs/remotes/");
    if (!move.after.empty()) (is_local ? local_tips_ : tips_) += move.after + "\n";
    if (is_local && !move.before.empty() && summary_.refs.size() < listed_commits_limit) {
      const std::string kept = move.after.empty() ? all_new : fmt::format("^{}\n", move.after);
      move.lost_commits = count_commits(after_, move.before + "\n" + kept);
    }
    if (name != "refs/stash") summary_.refs.push_back(std::move(move));
  }
  if (!new_refs_.head.empty() && new_refs_.head != old_refs_.head)
    local_tips_ += new_refs_.head + "\n";
  tips_ += local_tips_;
}

/// The user's `git gc` may have pruned an object that the draft has found in their repository.
void RepositoryDiff::require_objects() const {
  if (tips_.empty()) return;
  const std::string config =
      lower_case(read_git_file(sandbox::join(after_.original().common_folder, "config")));
  const bool is_partial_clone = config.find("promisor") != std::string::npos ||
                                config.find("partialclone") != std::string::npos;
  after_.run(
      {"rev-list", "--quiet", is_partial_clone ? "--no-object-names" : "--objects", "--stdin"},
      tips_ + known_);
}

void RepositoryDiff::read_commits() {
  if (local_tips_.empty()) return;
  const std::string log = after_.run(
      {"log", "-z", "--raw", "--no-abbrev", "--no-renames", "--topo-order",
       "--diff-merges=first-parent", fmt::format("--max-count={}", examined_commits_limit),
       "--format=%x01%H%x00%an%x00%B", "--stdin"},
      new_commits(), commit_log_limit);
  const std::vector<std::string> fields = split(log, '\0');
  std::vector<NewCommit>& commits = summary_.commits;
  for (size_t index = 0; index + 1 < fields.size(); index += 2) {
    if (fields[index].starts_with(commit_marker) && index + 2 < fields.size()) {
      commits.push_back({fields[index].substr(1), fields[index + 1],
                         shorten(trim(fields[index + 2]), message_limit)});
      ++index;
    } else if (!commits.empty()) {
      const RawChange change = parse_raw(fields[index], fields[index + 1]);
      commits.back().files.push_back(fmt::format("{} {}", change.status, change.path));
      files_[change.path].insert(change.after);
    }
  }
  const bool is_complete = commits.size() < examined_commits_limit && log.size() < commit_log_limit;
  summary_.commit_count = is_complete ? commits.size() : count_commits(after_, new_commits());
  commits.resize(std::min(commits.size(), listed_commits_limit));
  std::ranges::reverse(commits);
}

void RepositoryDiff::compare_heads() {
  const auto name_of_head = [](const Refs& refs) {
    return refs.branch.empty() ? refs.head : refs.branch;
  };
  if (name_of_head(old_refs_) != name_of_head(new_refs_))
    summary_.checkout = name_of_head(new_refs_);
  if (old_refs_.head == new_refs_.head) return;
  if (old_refs_.branch.empty())
    summary_.abandoned_commits =
        parse_count(trim(after_.run({"rev-list", "--count", old_refs_.head, "--not", "--all"})))
            .value_or(0);
  for (const RawChange& change :
       raw_diff(after_, {"diff-tree", after_.head_or_empty_tree(old_refs_),
                         after_.head_or_empty_tree(new_refs_)})) {
    if (summary_.commit_count > 0) committed_[change.path] = change.after;
    files_[change.path].insert(change.after);
  }
}

void RepositoryDiff::compare_stashes(const RepositoryCopy& before) {
  const auto add_missing = [this](const auto& stashes, const auto& others, auto& messages) {
    for (const auto& [id, message] : stashes) {
      if (others.contains(id)) continue;
      messages.push_back(shorten(message, message_limit));
      for (const RawChange& change : changes_in_stash(after_, id)) {
        if (!files_.contains(change.path)) stashed_paths_.insert(change.path);
        files_[change.path].insert(change.after);
        if (&messages == &summary_.new_stashes)
          newly_stashed_.emplace(change.path, change.before_id);
      }
    }
  };
  const auto old_stashes = stashes_in(before, old_refs_);
  const auto new_stashes = stashes_in(after_, new_refs_);
  add_missing(new_stashes, old_stashes, summary_.new_stashes);
  add_missing(old_stashes, new_stashes, summary_.dropped_stashes);
}

void RepositoryDiff::compare_indexes(const RepositoryCopy& before) {
  const auto was_staged = staged_changes(before, old_refs_);
  const auto is_staged = staged_changes(after_, new_refs_);
  for (const auto& [path, file] : is_staged) {
    if (was_staged.contains(path) && was_staged.at(path) == file) continue;
    summary_.staged.push_back(path);
    staged_[path] = file;
    files_[path].insert(file);
  }
  for (const auto& [path, file] : was_staged) {
    const bool is_kept = files_.contains(path) && files_.at(path).contains(file);
    if (!is_staged.contains(path) && !is_kept) summary_.unstaged.push_back(path);
  }
}

void RepositoryDiff::list_other_files(const Blobs& blobs, const Change& change) {
  for (const auto& [place, before, after] : change.files) {
    const std::string path(sandbox::relative_to(place.path, change.place.path));
    if (path == "config") {
      for (const auto& [branch, upstream] : changed_upstreams(blobs, before, after)) {
        const std::string_view name = sandbox::is_within(upstream.merge, "refs/heads")
                                          ? sandbox::relative_to(upstream.merge, "refs/heads")
                                          : upstream.merge;
        summary_.upstreams.push_back({branch, sandbox::join(upstream.remote, name)});
      }
    }
    const auto is_in = [&](const char* name) {
      return sandbox::is_within(path, name) || sandbox::is_within(path, after_.own_path(name));
    };
    const bool is_log = is_in("logs");
    const bool is_cut_log = is_log && after.is_file() && after.size < before.size;
    const bool is_explained = is_log || is_in("refs") || is_in("reftable") || is_in("config") ||
                              is_in("packed-refs") || path == after_.own_path("HEAD") ||
                              path == after_.own_path("index") || prefers_users_version(path);
    const bool is_state = !summary_.unfinished.empty() && !is_in("worktrees") && path != "shallow";
    if (!before.is_file() && !after.is_file()) continue;
    if ((is_cut_log && path != "logs/refs/stash") || (!is_explained && !is_state))
      summary_.other_files.push_back(path);
  }
}

/// With too many paths for a command line, it covers all.
std::string RepositoryDiff::run_on(std::vector<std::string> arguments,
                                   const std::vector<std::string>& paths,
                                   std::string_view input) const {
  if (paths.empty()) return "";
  arguments.emplace_back("--");
  if (paths.size() <= patched_paths_limit)
    arguments.insert(arguments.end(), paths.begin(), paths.end());
  return after_.run(arguments, input, patch_size_limit + 1);
}

std::string RepositoryDiff::lines_only_in_history() const {
  std::vector<std::string> paths;
  for (const auto& [path, versions] : files_) {
    if (versions.size() > 1) paths.push_back(path);
  }
  if (summary_.commit_count < 2 || new_refs_.head.empty()) return "";
  const std::string whole = run_on({"diff-tree", "-p", "-U0", added_line_marker,
                                    after_.head_or_empty_tree(old_refs_), new_refs_.head},
                                   paths);
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for_each_added_line(whole,
                      [&](auto /*commit*/, auto file, auto line) { seen.emplace(file, line); });

  const std::string log = run_on(
      {"log", "-p", "-U0", "--no-renames", added_line_marker, "--format=commit %h %s", "--stdin"},
      paths, new_refs_.head + "\n" + known_);
  std::string text;
  std::string last_heading;
  for_each_added_line(log, [&](auto commit, auto file, auto line) {
    if (!seen.emplace(file, line).second) return;
    const std::string heading = fmt::format("{}{}", commit, file);
    if (std::exchange(last_heading, heading) != heading) text += heading;
    text += fmt::format("+{}", line);
  });
  return text;
}

std::string RepositoryDiff::patch_of(const std::vector<std::string>& committed,
                                     const std::vector<std::string>& staged) const {
  const std::string head = after_.head_or_empty_tree(new_refs_);
  std::string patch =
      run_on({"diff-tree", "-p", after_.head_or_empty_tree(old_refs_), head}, committed);
  patch += lines_only_in_history();
  const std::string in_index = run_on({"diff-index", "--cached", "-p", head}, staged);
  if (!in_index.empty()) patch += "staged\n" + in_index;
  if (summary_.commit_count > 0) {
    const std::string in_head = new_refs_.head.empty() ? "" : fmt::format("^{}\n", new_refs_.head);
    patch += after_.run({"log", "-p", "--cc", "--format=commit %h %s",
                         fmt::format("--max-count={}", listed_commits_limit), "--stdin"},
                        new_commits() + in_head, patch_size_limit + 1);
  }
  if (patch.size() <= patch_size_limit) return patch;
  return shorten(patch, patch_size_limit) + "\nThe rest is left out here.\n";
}

}  // namespace galley::changes
