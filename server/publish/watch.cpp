#include "publish/watch.hpp"

#include <algorithm>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/text.hpp"
#include "changes/diff/version.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::publish {
namespace {

/// Just after a push or a new pull request, no check may have been queued yet.
constexpr auto time_for_checks_to_start = std::chrono::seconds(30);
constexpr std::chrono::milliseconds longest_interval = std::chrono::seconds(15);
/// GitHub works out in the background whether a pull request can merge.
constexpr int merge_state_polls = 10;
constexpr std::chrono::minutes longest_outage(5);

std::string_view state_name(Check::State state) {
  switch (state) {
    case Check::State::passed:
      return "passed";
    case Check::State::failed:
      return "failed";
    case Check::State::pending:
      break;
  }
  return "running";
}

size_t count_in_state(const std::vector<Check>& checks, Check::State state) {
  return static_cast<size_t>(std::ranges::count(checks, state, &Check::state));
}

bool may_merge(const PullRequest& request) {
  return request.merge_state == "clean" || request.merge_state == "has_hooks";
}

std::string why_not_mergeable(const PullRequest& request) {
  const std::string& state = request.merge_state;
  if (state == "blocked") return "branch protection blocks it, as for a missing review or check";
  if (state == "behind") return "branch protection wants it up to date with its base";
  if (state == "dirty") return "it conflicts with its base";
  if (state == "unstable") return "not all of its checks have passed";
  return fmt::format("GitHub gives its state as \"{}\"", state);
}

class Watcher {
 public:
  Watcher(const GitHub& github, const Programs& programs, const Publication& publication,
          const Output& output)
      : github_(github), programs_(programs), publication_(publication), output_(output) {}

  void watch() {
    output_.notice("Watching the checks.");
    const changes::Time deadline = changes::now() + time_for_checks_to_start;
    while (true) {
      show_changes(checks());
      const bool may_start = shown_.empty() && changes::now() < deadline;
      if (!may_start && count_in_state(shown_, Check::State::pending) == 0) break;
      wait();
    }
    const size_t failed = count_in_state(shown_, Check::State::failed);
    if (failed > 0) throw Error("{} of {} failed.", failed, count_of(shown_.size(), "check"));
    output_.notice(shown_.empty() ? "The commit has no checks."
                                  : count_of(shown_.size(), "check") + " passed.");
  }

  void merge(const PullRequest& request, const std::string& method) {
    bool has_tried = false;
    with_retries([&] {
      // A call that seemed to fail may have had its effect.
      const PullRequest current = std::exchange(has_tried, true) ? refreshed(request) : request;
      if (!current.is_merged || current.head_commit != publication_.commit)
        try_to_merge(current, method);
    });
  }

 private:
  /// Repeats `work` while it fails in a way that may pass, up to a limit.
  template <typename Work>
  std::invoke_result_t<Work> with_retries(const Work& work) {
    std::optional<changes::Time> deadline;
    while (true) {
      try {
        return work();
      } catch (const PassingFailure& failure) {
        if (!deadline) {
          deadline = changes::now() + longest_outage;
          output_.notice(fmt::format("Trying again for up to {} minutes, after this: {}",
                                     longest_outage.count(), failure.what()));
        } else if (changes::now() > *deadline) {
          throw Error(
              "Gave up after {} minutes of failed calls to GitHub. The branch is pushed, so the "
              "same command goes on from here. The last failure: {}",
              longest_outage.count(), failure.what());
        }
      }
      wait();
    }
  }

  std::vector<Check> checks() {
    return with_retries([this] { return github_.checks_of(publication_.commit); });
  }

  PullRequest refreshed(const PullRequest& request) {
    return with_retries([&] { return github_.refresh(request); });
  }

  void try_to_merge(PullRequest request, const std::string& method) {
    if (request.is_draft) {
      github_.mark_ready(request);
      output_.notice("The pull request is now ready for review.");
    }
    request = wait_for_merge_state(request);
    // Leaving the draft can start more checks.
    if (!may_merge(request) && checks() != shown_) {
      watch();
      request = wait_for_merge_state(request);
    }
    if (!request.is_open) throw Error("Not merged: the pull request is no longer open.");
    if (request.head_commit != publication_.commit)
      throw Error("Not merged: someone else has pushed to {}.", publication_.branch);
    // GitHub itself would let an administrator past the protection.
    if (!may_merge(request)) throw Error("Not merged: {}.", why_not_mergeable(request));
    github_.merge(request, method);
  }

  void wait() {
    programs_.pause(interval_);
    interval_ = std::min(interval_ * 2, longest_interval);
  }

  void show_changes(const std::vector<Check>& checks) {
    std::string text;
    for (const Check& check : checks) {
      if (std::ranges::count(shown_, check) > 0) continue;
      text += fmt::format("  {:<7} {}", state_name(check.state), visible_line(check.name));
      text += check.state == Check::State::failed ? "  " + visible_line(check.url) + "\n" : "\n";
    }
    if (!text.empty()) output_.listing(text);
    shown_ = checks;
  }

  PullRequest wait_for_merge_state(PullRequest request) {
    for (int poll = 1;; ++poll) {
      request = refreshed(request);
      const bool is_stale = request.merge_state == "unknown" || request.is_draft ||
                            request.head_commit != publication_.commit;
      if (!is_stale || !request.is_open || poll == merge_state_polls) return request;
      wait();
    }
  }

  const GitHub& github_;
  const Programs& programs_;
  const Publication& publication_;
  const Output& output_;
  std::vector<Check> shown_;
  std::chrono::milliseconds interval_{250};
};

}  // namespace

void watch_pull_request(const GitHub& github, const Programs& programs,
                        const Publication& publication, const PullRequest& request,
                        const std::string& merge_method, const Output& output) {
  Watcher watcher(github, programs, publication, output);
  watcher.watch();
  if (!merge_method.empty()) watcher.merge(request, merge_method);
}

}  // namespace galley::publish
