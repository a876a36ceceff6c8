#include "publish/follow.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "changes/diff/version.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::publish {
namespace {

/// Just after a push or a new pull request, no check may have been queued yet.
constexpr auto time_for_checks_to_start = std::chrono::seconds(30);
constexpr std::chrono::milliseconds longest_interval = std::chrono::seconds(15);
/// GitHub works out in the background whether a pull request can merge.
constexpr int looks_at_merge_state = 10;

constexpr std::array<std::string_view, 3> check_states = {"running", "passed", "failed"};

size_t count_in_state(const std::vector<Check>& checks, Check::State state) {
  return static_cast<size_t>(std::ranges::count(checks, state, &Check::state));
}

bool may_merge(const PullRequest& request) {
  return request.merge_state == "clean" || request.merge_state == "has_hooks";
}

std::string obstacle_to(const PullRequest& request) {
  const std::string& state = request.merge_state;
  if (state == "blocked") return "branch protection blocks it, as for a missing review or check";
  if (state == "behind") return "branch protection wants it up to date with its base";
  if (state == "dirty") return "it conflicts with its base";
  if (state == "unstable") return "not all of its checks have passed";
  return fmt::format("GitHub gives its state as \"{}\"", state);
}

}  // namespace

Follower::Follower(const GitHub& github, const Programs& programs, Publication publication,
                   const Output& output)
    : github_(github), programs_(programs), publication_(std::move(publication)), output_(output) {}

void Follower::wait() {
  programs_.pause(interval_);
  interval_ = std::min(interval_ * 2, longest_interval);
}

void Follower::show_news(const std::vector<Check>& checks) {
  std::string news;
  for (const Check& check : checks) {
    if (std::ranges::count(shown_, check) > 0) continue;
    news += fmt::format("  {:<7} {}", check_states.at(static_cast<size_t>(check.state)),
                        visible_line(check.name));
    news += check.state == Check::State::failed ? "  " + visible_line(check.url) + "\n" : "\n";
  }
  if (!news.empty()) output_.listing(news);
  shown_ = checks;
}

void Follower::watch() {
  output_.notice("Watching the checks.");
  const changes::Time deadline = changes::now() + time_for_checks_to_start;
  while (true) {
    show_news(github_.checks_of(publication_.commit));
    const bool may_start = shown_.empty() && changes::now() < deadline;
    if (!may_start && count_in_state(shown_, Check::State::pending) == 0) break;
    wait();
  }
  const size_t failed = count_in_state(shown_, Check::State::failed);
  if (failed > 0) throw Error("{} of {} failed.", failed, count_of(shown_.size(), "check"));
  output_.notice(shown_.empty() ? "The commit has no checks."
                                : count_of(shown_.size(), "check") + " passed.");
}

PullRequest Follower::settled(PullRequest request) {
  for (int look = 1;; ++look) {
    request = github_.refresh(request);
    const bool is_stale = request.merge_state == "unknown" || request.is_draft ||
                          request.head_commit != publication_.commit;
    if (!is_stale || !request.is_open || look == looks_at_merge_state) return request;
    wait();
  }
}

void Follower::merge(PullRequest request, const std::string& method) {
  if (request.is_draft) {
    github_.mark_ready(request);
    output_.notice("The pull request is now ready for review.");
  }
  request = settled(request);
  // Leaving the draft can start more checks.
  if (!may_merge(request) && github_.checks_of(publication_.commit) != shown_) {
    watch();
    request = settled(request);
  }
  if (!request.is_open) throw Error("Not merged: the pull request is no longer open.");
  if (request.head_commit != publication_.commit)
    throw Error("Not merged: someone else has pushed to {}.", publication_.branch);
  // GitHub itself would let an administrator past the protection.
  if (!may_merge(request)) throw Error("Not merged: {}.", obstacle_to(request));
  github_.merge(request, method);
}

}  // namespace galley::publish
