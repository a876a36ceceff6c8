#include "review/git_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/listing.hpp"
#include "base/short_id.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::review {
namespace {

using changes::GitSummary;
using Lines = std::vector<std::string>;

constexpr size_t named_paths_limit = 20;
constexpr size_t named_refs_limit = 50;
constexpr std::string_view heads = "refs/heads";

std::string subject_of(const changes::NewCommit& commit) {
  return std::string(first_line_of(commit.message));
}

std::string named_ref(const std::string& ref) {
  for (const auto& [folder, kind] : {std::pair<std::string_view, const char*>{heads, "branch"},
                                     {"refs/tags", "tag"},
                                     {"refs/remotes", "remote branch"}}) {
    if (sandbox::is_within(ref, folder))
      return fmt::format("{} {}", kind, sandbox::relative_to(ref, folder));
  }
  return ref.starts_with("refs/") ? ref : "commit " + short_id(ref);
}

std::string effect_of(const changes::RefMove& ref) {
  const std::string name = named_ref(ref.name);
  const std::string lost = count_of(ref.lost_commits, "commit");
  if (ref.before.empty()) return fmt::format("Create {} at {}", name, short_id(ref.after));
  if (ref.after.empty()) {
    return fmt::format("Delete {}, at {}{}", name, short_id(ref.before),
                       ref.lost_commits > 0 ? ", with " + lost + " that no other ref has" : "");
  }
  return fmt::format("Move {} from {} to {}{}", name, short_id(ref.before), short_id(ref.after),
                     ref.lost_commits > 0 ? ", which takes " + lost + " off it" : "");
}

void add_paths(Lines& effects, const char* verb, const Lines& paths) {
  if (paths.empty()) return;
  effects.push_back(fmt::format("{} {}", verb, list_first(paths, named_paths_limit)));
}

/// A large fetch must not push the user's own branches out of the list.
Lines effects_on_refs(const GitSummary& summary) {
  Lines effects;
  Lines remote;
  for (const changes::RefMove& ref : summary.refs) {
    (ref.name.starts_with("refs/remotes/") ? remote : effects).push_back(effect_of(ref));
  }
  if (remote.size() > named_refs_limit)
    remote = {fmt::format("Update {} remote branches", remote.size())};
  effects.insert(effects.end(), remote.begin(), remote.end());
  return effects;
}

Lines effects_of(const GitSummary& summary) {
  Lines effects = effects_on_refs(summary);
  if (!summary.checkout.empty()) effects.push_back("Switch to " + named_ref(summary.checkout));
  if (summary.abandoned_commits > 0)
    effects.push_back(fmt::format("Leave behind {} that no branch has",
                                  count_of(summary.abandoned_commits, "commit")));
  add_paths(effects, "Commit what is already in your folder:", summary.already_in_files);
  for (const auto& [branch, upstream] : summary.upstreams) {
    effects.push_back(upstream.empty() ? "Remove the upstream of " + branch
                                       : fmt::format("Have {} track {}", branch, upstream));
  }
  for (const std::string& message : summary.new_stashes) {
    effects.push_back(fmt::format("Add the stash \"{}\"", message));
  }
  for (const std::string& message : summary.dropped_stashes) {
    effects.push_back(fmt::format("Drop the stash \"{}\"", message));
  }
  add_paths(effects, "Stage", summary.staged);
  add_paths(effects, "Unstage", summary.unstaged);
  if (!summary.unfinished.empty())
    effects.push_back(fmt::format("Leave a {} unfinished", summary.unfinished));
  add_paths(effects, "Change git's", summary.other_files);
  return effects;
}

std::string describe_commit(const changes::NewCommit& commit) {
  std::string text = fmt::format("{} {}\n", short_id(commit.id), visible_line(commit.author));
  for (const std::string_view line : split_lines(commit.message)) {
    const std::string_view words = without_ending(line);
    text += words.empty() ? "\n" : fmt::format("    {}\n", visible_line(words));
  }
  for (const std::string& file : commit.files | std::views::take(named_paths_limit)) {
    text += fmt::format("  {}\n", visible_line(file));
  }
  if (commit.files.size() > named_paths_limit)
    text += fmt::format("  and {} more\n", commit.files.size() - named_paths_limit);
  return text + "\n";
}

}  // namespace

std::string git_title(const GitSummary& summary) {
  if (summary.commit_count == 0) {
    const Lines effects = effects_of(summary);
    if (effects.empty()) return "Changes to git's data";
    const std::string first = shorten(effects.front(), 100);
    return effects.size() == 1 ? first : fmt::format("{}, and {} more", first, effects.size() - 1);
  }
  Lines branches;
  for (const changes::RefMove& ref : summary.refs) {
    if (sandbox::is_within(ref.name, heads) && !ref.after.empty())
      branches.emplace_back(sandbox::relative_to(ref.name, heads));
  }
  const std::string commits = count_of(summary.commit_count, "commit");
  const std::string title =
      branches.empty() ? commits
                       : shorten(fmt::format("{} on {}", commits, fmt::join(branches, ", ")), 100);
  return summary.new_stashes.empty() ? title : title + ", and a stash";
}

std::string git_detail(const GitSummary& summary) {
  Lines subjects;
  std::ranges::transform(summary.commits, std::back_inserter(subjects), subject_of);
  return shorten(fmt::format("{}", fmt::join(subjects, "; ")), 200);
}

std::string git_description(const GitSummary& summary) {
  std::string text;
  if (summary.commit_count > summary.commits.size())
    text += fmt::format("{} earlier commits are left out here.\n\n",
                        summary.commit_count - summary.commits.size());
  for (const changes::NewCommit& commit : summary.commits) {
    text += describe_commit(commit);
  }
  for (const std::string& effect : effects_of(summary)) {
    text += visible_line(effect) + ".\n";
  }
  if (summary.is_signed_on_landing)
    text +=
        "Commits that have not been pushed are signed as they land, which gives them new ids.\n";
  return text;
}

std::string git_description_with_patch(const GitSummary& summary) {
  if (summary.unreviewed_patch.empty()) return git_description(summary);
  return fmt::format("{}\n{}\n\n{}", git_description(summary), unreviewed_patch_heading,
                     make_visible(with_plain_endings(summary.unreviewed_patch)));
}

}  // namespace galley::review
