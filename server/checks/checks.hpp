#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "checks/environment.hpp"
#include "checks/kept_content.hpp"
#include "checks/results.hpp"
#include "review/review.hpp"

/// Runs the configured checks on the user's files plus exactly what some decisions would land.
namespace galley::checks {

using Decisions = std::vector<changes::Decision>;
/// Hears of the run each time that the result at `index` has changed, on the thread that runs it.
using Listener = std::function<void(const Run& run, size_t index)>;

/// One run of the checks. Only its constructor uses the review, so that can be closed, or used by
/// another thread, while the checks run.
class Checker {
 public:
  /// Throws if no check is configured, if the draft's checks are already running, or if something
  /// that is accepted could not land.
  Checker(review::Review& review, const Decisions& decisions);

  const Run& state() const { return run_; }
  /// Runs each check, and then the failed ones without the changes. Call it once, on any thread.
  Run run(const std::stop_token& stop, const Listener& listener = {});

 private:
  void run_with_changes(const std::stop_token& stop, const Listener& listener);
  void run_without_changes(const std::stop_token& stop, const Listener& listener);
  void report(size_t index, const Listener& listener);

  const Environment environment_;
  sandbox::Fd lock_;
  Run run_;
  const sandbox::PathNames paths_;
  /// What the landing would write, and the content of those files.
  std::vector<changes::FileChange> files_;
  std::unique_ptr<KeptContent> content_;
};

/// Throws, with suggestions, if no check is configured.
void require_configured(const Environment& environment);

/// Accepts all that `galley land` would.
Decisions whole_draft(review::Review& review);

/// Returns the latest run, in which each result that no longer holds is `out_of_date`. With
/// `decisions`, that includes a run on any other selection.
std::optional<Run> current_run(review::Review& review, const Decisions* decisions = nullptr);

/// Returns `current_run` for the decisions of `whole_draft`.
std::optional<Run> current_run_on_whole_draft(review::Review& review);

/// Throws if something has changed while the checks on `decisions` ran.
void require_still_current(review::Review& review, const Decisions& decisions);

/// Throws, saying why, unless the latest run has passed on exactly what `decisions` would land now.
void require_passed(review::Review& review, const Decisions& decisions);

/// Leaves the failures of a run for the agent, as a review note. Throws if it has none.
void send_failures(review::Review& review, const Run& run);

}  // namespace galley::checks
