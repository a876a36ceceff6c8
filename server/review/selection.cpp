#include "review/selection.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "review/change_text.hpp"

namespace galley::review {
namespace {

using changes::Change;

/// `--ignored` is typed for a build's output, which has no diff, so it covers nothing that runs.
bool lands_only_by_name(const Change& change) {
  return change.is_protected || (!change.needs_review() && change.runs_on_users_machine());
}

}  // namespace

std::vector<std::string> absolute_paths(const std::vector<std::string>& arguments,
                                        const std::string& folder) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments) {
    // A link in the last component is itself the change, so only the folder is resolved.
    const auto absolute = (std::filesystem::path(folder) / argument).lexically_normal();
    paths.push_back(sandbox::join(sandbox::resolve_links(absolute.parent_path()),
                                  absolute.filename().string()));
  }
  return paths;
}

Selection::Selection(Review& review, std::vector<std::string> paths)
    : names_(review.paths()), changes_(review.changes()), paths_(std::move(paths)) {
  for (const std::string& path : paths_) {
    if (std::ranges::none_of(changes_, [&](const Change& change) { return is_at(change, path); }))
      throw Error("the draft has no change at {}", path);
  }
  if (paths_.empty()) return;
  std::erase_if(changes_, [&](const Change& change) {
    return std::ranges::none_of(paths_,
                                [&](const std::string& path) { return is_at(change, path); });
  });
}

std::vector<Change> Selection::listed() const {
  std::vector<Change> listed = changes_;
  std::erase_if(listed,
                [this](const Change& change) { return change.is_cache && !is_named(change); });
  return listed;
}

LandingChoice Selection::choose_for_landing(bool with_ignored) const {
  LandingChoice choice;
  for (const Change& change : changes_) {
    const bool is_included = !lands_only_by_name(change) && (change.needs_review() || with_ignored);
    if (is_included || is_named(change)) {
      choice.decisions.push_back({change, {changes::Verdict::accept}});
    } else if (!change.is_cache) {
      choice.left_out.push_back(change);
    }
  }
  return choice;
}

bool Selection::is_named(const Change& change) const {
  const auto has_name = [&](const sandbox::Place& place) {
    return !place.path.empty() && std::ranges::count(paths_, names_.absolute(place)) > 0;
  };
  if (change.needs_review()) return has_name(change.place);
  return std::ranges::all_of(change.files, has_name, &changes::FileChange::place);
}

bool Selection::is_at(const Change& change, const std::string& path) const {
  const auto is_within = [&](const sandbox::Place& place) {
    return sandbox::is_within(names_.absolute(place), path);
  };
  // The data of a linked worktree lies elsewhere, and is still known as its `.git`.
  if (change.kind == changes::ChangeKind::git && is_first_repository(change, names_) &&
      sandbox::is_within(names_.absolute({0, ".git"}), path))
    return true;
  if (change.kind == changes::ChangeKind::rename)
    return is_within(change.place) || is_within(change.files.front().place);
  return is_within(change.place) || std::ranges::any_of(change.links, is_within) ||
         (is_named(change) &&
          std::ranges::any_of(change.files, is_within, &changes::FileChange::place));
}

std::vector<std::string> describe_left_out(Review& review, const LandingChoice& choice) {
  if (choice.left_out.empty()) return {};
  // Output that has landed with its manifest no longer waits.
  const std::vector<Change> waiting = review.changes();
  std::vector<std::string> lines;
  for (const Change& change : choice.left_out) {
    if (std::ranges::count(waiting, change.revision, &Change::revision) == 0) continue;
    const char* condition = lands_only_by_name(change) ? "if you name its path" : "with --ignored";
    lines.push_back(visible_line(
        fmt::format("Lands only {}: {}", condition, label_of(change, review.paths()))));
  }
  return lines;
}

}  // namespace galley::review
