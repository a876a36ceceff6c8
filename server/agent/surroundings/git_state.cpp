#include "agent/surroundings/git_state.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "process/git.hpp"

namespace galley::agent {
namespace {

/// An index of this size has some 5,000 files. No request waits for the status of more.
constexpr std::uintmax_t small_index_size = std::uintmax_t{512} * 1024;
/// Only a fault, such as a FIFO in place of `.gitignore`, makes a small repository take this long.
constexpr auto status_timeout = std::chrono::seconds(2);
constexpr size_t status_lines_size = 1500;
constexpr size_t git_name_limit = 200;
constexpr size_t short_hash_size = 12;

/// Returns the tree that has a place as it is in the draft. Before a mirror's copy is made, its
/// view has only what the draft has changed.
const sandbox::ReadOnlyTree& tree_with(const sandbox::DraftBackend& draft,
                                       const sandbox::Place& place) {
  const sandbox::ReadOnlyTree& view = draft.view(place.layer);
  const bool is_in_view =
      draft.is_prepared() || view.stat(place.path).kind != sandbox::Kind::absent;
  return is_in_view ? view : draft.real(place.layer);
}

/// Empty if the draft has no such file.
std::string head_in(const sandbox::DraftBackend& draft, const std::string& git_folder) {
  const auto place = sandbox::locate(draft.layers(), sandbox::join(git_folder, "HEAD"));
  if (!place) return "";
  try {
    return std::string(trim(tree_with(draft, *place).open_file(place->path).read(git_name_limit)));
  } catch (const std::runtime_error&) {
    return "";
  }
}

std::vector<RootInRepository> roots_in_repositories(const workspace::Workspace& workspace) {
  std::vector<RootInRepository> places;
  for (const std::string& root : workspace.jail().roots()) {
    // The draft may have a repository that the user's files do not have yet.
    if (const std::string own = sandbox::join(root, ".git");
        !head_in(workspace.backend(), own).empty()) {
      places.push_back({root, root, own});
    } else if (const auto found = sandbox::repository_around(root);
               found && sandbox::locate(workspace.jail().layers(), found->git_folder)) {
      places.push_back({root, found->worktree, found->git_folder});
    }
  }
  return places;
}

/// Empty with a reftable, whose HEAD names no real branch. The status names it then.
std::string describe_head(std::string_view head) {
  constexpr std::string_view branch_start = "ref: refs/heads/";
  if (head.starts_with(branch_start)) {
    const std::string_view branch = head.substr(branch_start.size());
    return branch == ".invalid" ? "" : "on branch " + visible_line(to_utf8(branch));
  }
  if (head.empty() || head.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    return "";
  return fmt::format("on no branch, at commit {}", head.substr(0, short_hash_size));
}

bool has_small_index(const RootInRepository& place) {
  std::error_code missing;
  const std::uintmax_t size =
      std::filesystem::file_size(sandbox::join(place.git_folder, "index"), missing);
  return missing || size <= small_index_size;
}

/// Finding renames, or changes inside submodules, could take far longer than the rest.
std::optional<std::string> run_git_status(process::Launcher& launcher, const std::string& root,
                                          const std::stop_token& stop) {
  try {
    return process::Git(launcher, root, stop)
        .run({"status", "--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=normal",
              "--ignore-submodules=dirty", "--", "."});
  } catch (const std::exception& failure) {
    spdlog::debug("no status of {}: {}", root, failure.what());
    return std::nullopt;
  }
}

/// Each entry is two letters, a space, and a path from the top of the repository. Hidden and denied
/// paths are left out, as they are from a listing.
std::string list_changes(const AgentContext& context, const RootInRepository& place,
                         const std::vector<std::string>& entries) {
  const sandbox::Jail& jail = context.workspace.jail();
  const policy::Situation situation = context.situation(context.mode());
  std::string lines;
  size_t left_out = 0;
  for (const std::string& entry : entries) {
    if (entry.size() <= 3 || entry.starts_with("## ")) continue;
    const std::string_view slash = entry.ends_with('/') ? "/" : "";
    const std::string path =
        sandbox::join(place.worktree, entry.substr(3, entry.size() - 3 - slash.size()));
    if (!sandbox::is_within(path, place.root) || sandbox::is_within_any(path, jail.hidden()) ||
        policy::decide({policy::Act::list, path}, situation).verdict == policy::Verdict::refuse)
      continue;
    const std::string name =
        path == place.root ? "." : to_utf8(sandbox::relative_to(path, place.root));
    if (left_out == 0 && lines.size() + name.size() < status_lines_size) {
      lines += fmt::format("\n{}{}{}", entry.substr(0, 3), visible_line(name), slash);
    } else {
      ++left_out;
    }
  }
  return left_out == 0 ? lines : fmt::format("{}\n[and {} more]", lines, left_out);
}

std::string name_of_root(const AgentContext& context, const std::string& root) {
  return context.workspace.jail().roots().size() == 1 ? "the workspace" : to_utf8(root);
}

}  // namespace

void GitState::begin(const std::stop_token& stop) {
  places_ = roots_in_repositories(context_.workspace);
  for (const RootInRepository& place : places_) {
    const std::string key = "branch:" + place.root;
    const std::string head = describe_head(head_in(context_.workspace.backend(), place.git_folder));
    if (head.empty()) {
      context_.conversation.unpin(key);
    } else {
      context_.conversation.pin_note(
          key, fmt::format("In {}, git is {}.", name_of_root(context_, place.root), head));
    }
  }
  if (!places_.empty() && context_.runtime.sandbox().is_confined()) read_status(stop);
  is_late_ = true;
}

void GitState::read_status(const std::stop_token& stop) {
  waits_for_copy_ = !context_.workspace.backend().is_prepared();
  if (waits_for_copy_) return;
  statuses_ = std::async(std::launch::async, [this] {
    Statuses statuses;
    for (const RootInRepository& place : places_) {
      statuses.push_back(
          run_git_status(context_.runtime.launcher(), place.root, stop_.get_token()));
    }
    return statuses;
  });
  if (is_slow_ || !std::ranges::all_of(places_, has_small_index)) return;
  const std::stop_callback on_stop(stop, [this] { stop_.request_stop(); });
  is_slow_ = statuses_.wait_for(status_timeout) != std::future_status::ready;
  tell_status_if_ready();
  if (!is_slow_) return;
  // A git that hangs must not stay in the sandbox for the whole turn.
  stop_.request_stop();
  for (const RootInRepository& place : places_) {
    tell_status(place, std::nullopt);
  }
}

void GitState::tell_status_if_ready() {
  if (!statuses_.valid() || stop_.stop_requested() ||
      statuses_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  const Statuses statuses = statuses_.get();
  for (size_t at = 0; at < places_.size(); ++at) {
    tell_status(places_[at], statuses[at]);
  }
}

void GitState::tell_status(const RootInRepository& place,
                           const std::optional<std::string>& output) {
  conversation::Conversation& conversation = context_.conversation;
  const std::string key = "status:" + place.root;
  const std::vector<std::string> entries = split(output.value_or(""), '\0');
  if (entries.empty()) {
    conversation.unpin(key);
    return;
  }
  const std::string changes = list_changes(context_, place, entries);
  // A late status that lists no change is no reason to interrupt the model's work.
  if (changes.empty() && is_late_ && !conversation.is_pinned(key)) return;
  conversation.pin_note(key,
                        fmt::format("`git status --short` in {}, as this turn began:\n{}{}",
                                    name_of_root(context_, place.root),
                                    shorten(visible_line(to_utf8(entries.front())), git_name_limit),
                                    changes.empty() ? "\n[no changes]" : changes));
}

}  // namespace galley::agent
