#include "acp/extension/editor_checks.hpp"

#include <utility>

#include "acp/extension/review_requests.hpp"
#include "base/text.hpp"
#include "checks/run_text.hpp"
#include "checks/suggestions.hpp"

namespace galley::acp {
namespace {

using extension::ChecksAction;

/// A mark that no longer fits the draft only outdates the results, but nothing is run without it.
std::optional<checks::Decisions> selection_in(const extension::ChecksRequest& request,
                                              review::Review& review) {
  if (!request.decisions) return std::nullopt;
  std::vector<extension::Failure> failures;
  checks::Decisions joined = join_decisions(*request.decisions, review, failures);
  const bool must_fit =
      request.action == ChecksAction::run || request.action == ChecksAction::verify;
  if (must_fit && !failures.empty())
    throw Error("A chosen change cannot be checked: {}.", failures.front().reason);
  return joined;
}

/// No marks stand for all changes, so a run on only some of them is then out of date.
std::optional<checks::Run> run_on(review::Review& review, const checks::Decisions* marked) {
  return marked != nullptr ? checks::current_run(review, marked)
                           : checks::current_run_on_whole_draft(review);
}

extension::CheckResult view_of_result(const checks::Result& result) {
  return {.name = result.name,
          .command = visible_line(to_utf8(result.command)),
          .state = std::string(name_of(result.state)),
          .detail = checks::detail_of(result),
          .output = make_visible(with_plain_endings(result.output))};
}

void describe_configured(extension::Checks& described, const checks::Environment& environment) {
  for (const config::Check& check : environment.config.checks) {
    described.results.push_back(
        {check.name, visible_line(to_utf8(check.command)), "not run", "not run"});
  }
  if (!described.results.empty()) return;
  described.advice = to_utf8(checks::no_checks_advice(environment));
  for (const auto& [name, command] : checks::suggest_checks(environment)) {
    described.suggestions.push_back({name, command});
  }
}

}  // namespace

extension::Checks EditorChecks::answer(review::Review& review,
                                       const extension::ChecksRequest& request) {
  const std::optional<checks::Decisions> chosen = selection_in(request, review);
  const checks::Decisions* decisions = chosen ? &*chosen : nullptr;
  switch (request.action) {
    case ChecksAction::run:
      start(review, chosen ? *chosen : checks::whole_draft(review));
      break;
    case ChecksAction::cancel:
      cancel();
      break;
    case ChecksAction::save:
      checks::save_suggestions(review, checks::suggest_checks(checks::environment_of(review)));
      break;
    case ChecksAction::send:
      checks::send_failures(review, run_on(review, decisions).value_or(checks::Run()));
      break;
    case ChecksAction::verify:
      checks::require_passed(review, chosen ? *chosen : checks::whole_draft(review));
      return {};
    case ChecksAction::show:
      break;
  }
  return describe(review, decisions);
}

void EditorChecks::start(review::Review& review, const checks::Decisions& decisions) {
  auto checker = std::make_unique<checks::Checker>(review, decisions);
  if (thread_.joinable()) thread_.join();
  is_running_ = true;
  thread_ = std::jthread([this, own = std::move(checker)](const std::stop_token& stop) mutable {
    try {
      own->run(stop);
    } catch (const std::exception& failure) {
      failure_.update([&](std::string& text) { text = to_utf8(failure.what()); });
    }
    own.reset();
    is_running_ = false;
  });
}

void EditorChecks::cancel() {
  if (!is_running_) throw Error("This editor runs no check. One in a terminal ends with Ctrl-C.");
  thread_.request_stop();
}

extension::Checks EditorChecks::describe(review::Review& review,
                                         const checks::Decisions* decisions) {
  extension::Checks described{.is_running = is_running_};
  std::optional<checks::Run> run = checks::load_run(checks::draft_folder_of(review));
  described.is_running = described.is_running || (run && run->is_running);
  // The client keeps asking while they run, which must not walk the user's files each time.
  if (!described.is_running) run = run_on(review, decisions);
  described.failure = failure_.update([](std::string& text) { return std::exchange(text, ""); });
  if (!run) {
    describe_configured(described, checks::environment_of(review));
    return described;
  }
  described.subject = run->subject;
  described.summary = checks::tally_of(*run);
  for (const checks::Result& result : run->results) {
    described.results.push_back(view_of_result(result));
  }
  return described;
}

}  // namespace galley::acp
