#include "codereview/subject.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <span>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "process/git.hpp"
#include "review/change_text.hpp"
#include "secrets/files.hpp"

namespace galley::codereview {
namespace {

using Words = std::vector<std::string>;

constexpr size_t file_limit = 2000;
/// How many files go into one call of the sandbox.
constexpr size_t batch_size = 250;

struct DifferingFile {
  std::string heading;
  std::string before;
  std::string after;
};

using DifferingFiles = std::span<const DifferingFile>;

/// Models cannot count lines from a hunk's header. What comes before the first is left out.
std::string with_line_numbers(std::string_view diff) {
  std::string text;
  size_t number = 0;
  bool is_in_hunk = false;
  for (const std::string_view line : split_lines(diff)) {
    if (line.starts_with("@@ ")) {
      is_in_hunk = true;
      std::from_chars(line.begin() + line.find('+') + 1, line.end(), number);
      text += line;
    } else if (is_in_hunk && (line.starts_with(' ') || line.starts_with('+'))) {
      text += fmt::format("{:>5} {}", number++, line);
    } else if (is_in_hunk || line.starts_with("Binary") ||
               line.find(" mode ") != std::string_view::npos) {
      text += fmt::format("      {}", line);
    }
  }
  return text;
}

/// Each file's part of a patch, by its first line. None if the patch may have been cut off.
std::map<std::string_view, std::string> split_patch(std::string_view patch) {
  std::map<std::string_view, std::string> parts;
  if (patch.size() >= process::Git::read_limit) return parts;
  std::string_view first_line;
  for (const std::string_view line : split_lines(patch)) {
    if (line.starts_with("diff --git ")) first_line = line;
    parts[first_line] += line;
  }
  return parts;
}

class DiffCollector {
 public:
  DiffCollector(const agent::AgentContext& context, std::stop_token stop)
      : context_(context),
        jail_(context.workspace.jail()),
        situation_(context.situation(policy::Mode::review)),
        stop_(std::move(stop)),
        root_(jail_.roots().front()) {}

  Diffs collect_diffs(const Subject& subject) && {
    if (subject.kind == Subject::Kind::draft) {
      add_draft();
      return std::move(diffs_);
    }
    if (!sandbox::repository_around(root_))
      throw Error("{} is not in a git repository, so there is nothing to compare it with.", root_);
    if (subject.kind == Subject::Kind::commit) add_commit(subject.ref);
    if (subject.kind == Subject::Kind::base) add_branch(subject.ref);
    if (subject.kind == Subject::Kind::uncommitted) add_uncommitted();
    return std::move(diffs_);
  }

 private:
  void add_draft() {
    diffs_.description = "the changes that wait in the draft";
    const changes::Blobs& blobs = context_.workspace.blobs();
    for (const changes::Change& change : context_.workspace.changes()) {
      if (change.kind == changes::ChangeKind::git) continue;
      if (!change.needs_review() || !may_read(jail_.absolute(change.place))) continue;
      std::string diff;
      const auto file = change.as_one_file();
      // The diff of a rename shows lines of the old path too.
      if (file && review::has_text_diff(*file, blobs) &&
          (change.files.size() == 1 || may_read(jail_.absolute(change.files.front().place)))) {
        for (const changes::Hunk& hunk :
             changes::diff_lines(blobs.read_text(file->before), blobs.read_text(file->after))) {
          diff += format_hunk(hunk);
        }
      }
      add(review::title_of(change, jail_), diff);
    }
  }

  void add_uncommitted() {
    diffs_.description = "the uncommitted work";
    for (const std::string& root : jail_.roots()) {
      root_ = root;
      if (sandbox::repository_around(root)) add_working_tree(commit_or_nothing("HEAD"));
    }
  }

  void add_branch(const std::string& base) {
    const process::ProgramResult fork =
        git_in_root().try_run({"merge-base", commit_of(base), "HEAD"});
    if (fork.status != 0)
      throw Error("HEAD has no history in common with {}. In a shallow clone, fetch more of it.",
                  base);
    diffs_.description = fmt::format("the work since this branch left {}", base);
    add_working_tree(std::string(trim(fork.output)));
  }

  void add_commit(const std::string& ref) {
    diffs_.commit = commit_of(ref);
    diffs_.description =
        fmt::format("commit {}, \"{}\"", diffs_.commit.substr(0, 12),
                    trim(git({"log", "-1", "--format=%s", "--no-show-signature", diffs_.commit})));
    const bool has_parent =
        git({"cat-file", "commit", diffs_.commit}).find("\nparent ") != std::string::npos;
    add_differences(
        {has_parent ? commit_of(diffs_.commit + "^") : commit_or_nothing(diffs_.commit + "^"),
         diffs_.commit});
  }

  void add_working_tree(const std::string& base) {
    add_differences({base});
    std::vector<DifferingFile> files;
    for (const std::string& path :
         git_fields({"ls-files", "-z", "--others", "--exclude-standard"})) {
      if (may_read(sandbox::join(root_, path)))
        files.push_back({"New, untracked: " + display(path), path, path});
    }
    add_in_batches(files, [this](DifferingFiles batch) { return diff_untracked(batch); });
  }

  std::string diff_untracked(DifferingFiles files) const {
    Words paths;
    std::ranges::transform(files, std::back_inserter(paths), &DifferingFile::after);
    return git_in_root().run_for_each(diff_command({"--no-index", "--", "/dev/null"}), paths);
  }

  void add_differences(const Words& revisions) {
    count_outside(revisions);
    Words listing = diff_command(revisions);
    listing.insert(listing.end(), {"--name-status", "-z", "--"});
    const Words words = git_fields(listing);
    std::vector<DifferingFile> files;
    for (size_t at = 0; at + 1 < words.size();) {
      const char status = words[at++].front();
      const std::string& before = words[at++];
      const std::string& after = status == 'R' ? words.at(at++) : before;
      if (!may_read(sandbox::join(root_, after)) || !may_read(sandbox::join(root_, before)))
        continue;
      const char* verb = status == 'D' ? "Deleted" : "Changed";
      files.push_back({status == 'R'
                           ? fmt::format("Renamed: {} to {}", display(before), display(after))
                           : fmt::format("{}: {}", verb, display(after)),
                       before, after});
    }
    add_in_batches(files, [&](DifferingFiles batch) { return diff_tracked(revisions, batch); });
  }

  std::string diff_tracked(const Words& revisions, DifferingFiles files) const {
    Words command = diff_command(revisions);
    command.emplace_back("--");
    for (const DifferingFile& file : files) {
      command.insert(command.end(), {file.before, file.after});
    }
    return git(command);
  }

  /// A file that cannot be found in its batch's patch, as when git quotes its name, goes alone.
  void add_in_batches(DifferingFiles files,
                      const std::function<std::string(DifferingFiles)>& diff) {
    require_room_for(files.size());
    while (!files.empty()) {
      const DifferingFiles batch = files.first(std::min(files.size(), batch_size));
      files = files.subspan(batch.size());
      const std::string patch = diff(batch);
      const auto parts = split_patch(patch);
      for (const DifferingFile& file : batch) {
        const auto part =
            parts.find(fmt::format("diff --git a/{} b/{}\n", file.before, file.after));
        add(file.heading, part != parts.end() ? part->second : diff({&file, 1}));
      }
    }
  }

  void count_outside(const Words& revisions) {
    Words listing = diff_command(revisions);
    listing.insert(listing.end(), {"--no-relative", "--no-renames", "--name-only", "-z", "--"});
    const std::string prefix(without_ending(git({"rev-parse", "--show-prefix"})));
    if (prefix.empty()) return;
    diffs_.outside += static_cast<size_t>(std::ranges::count_if(
        git_fields(listing), [&](const std::string& path) { return !path.starts_with(prefix); }));
  }

  static Words diff_command(const Words& arguments) {
    Words command = {"-c",
                     "diff.suppressBlankEmpty=false",
                     "diff",
                     "--relative",
                     "--no-ext-diff",
                     "--no-textconv",
                     "--no-color",
                     "--src-prefix=a/",
                     "--dst-prefix=b/",
                     "--submodule=short",
                     "--find-renames"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  }

  void require_room_for(size_t files) const {
    if (diffs_.files.size() + files > file_limit)
      throw Error("More than {} files differ. Review a smaller part.", file_limit);
  }

  void add(const std::string& heading, std::string_view diff) {
    require_room_for(1);
    // The diff of an env file has old values, which no file holds any more.
    context_.conversation.secrets().add(secrets::secrets_in_diff(diff));
    const std::string masked = context_.conversation.without_secrets(diff);
    diffs_.files.push_back(
        fmt::format("=== {}\n{}", visible_line(heading), with_line_numbers(masked)));
  }

  /// A diff must not show what `file_read` would refuse.
  bool may_read(const std::string& path) {
    const bool is_allowed =
        !sandbox::is_within_any(path, jail_.hidden()) &&
        policy::decide({policy::Act::read, path}, situation_).verdict == policy::Verdict::allow;
    if (!is_allowed) diffs_.withheld.push_back(path);
    return is_allowed;
  }

  std::string display(const std::string& path) const {
    return root_ == jail_.roots().front() ? path : sandbox::join(root_, path);
  }

  process::ProgramResult find_commit(const std::string& ref) const {
    return git_in_root().try_run(
        {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  }

  std::string commit_of(const std::string& ref) const {
    const process::ProgramResult commit = find_commit(ref);
    if (commit.status != 0)
      throw Error("git knows no commit {}. {}", shorten(ref, 100),
                  shorten(trim(commit.errors), 300));
    return std::string(trim(commit.output));
  }

  /// Before the first commit, files are compared with the empty tree.
  std::string commit_or_nothing(const std::string& ref) const {
    const process::ProgramResult commit = find_commit(ref);
    return std::string(
        trim(commit.status == 0 ? commit.output : git({"hash-object", "-t", "tree", "/dev/null"})));
  }

  process::Git git_in_root() const { return {context_.runtime.launcher(), root_, stop_}; }

  std::string git(const Words& arguments) const { return git_in_root().run(arguments); }

  /// Runs a git command that prints NUL-terminated fields, and returns those.
  Words git_fields(const Words& arguments) const { return split(git(arguments), '\0'); }

  const agent::AgentContext& context_;
  const sandbox::Jail& jail_;
  const policy::Situation situation_;
  std::stop_token stop_;
  std::string root_;
  Diffs diffs_;
};

}  // namespace

Diffs collect_diffs(const agent::AgentContext& context, const Subject& subject,
                    const std::stop_token& stop) {
  return DiffCollector(context, stop).collect_diffs(subject);
}

}  // namespace galley::codereview
