#include "cli/terminal/review/review_checks.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "checks/run_text.hpp"
#include "checks/suggestions.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::cli {
namespace {

void show_check_result(Terminal& terminal, const checks::Result& result) {
  Style style = Style::yellow;
  if (result.state == checks::State::passed) style = Style::green;
  if (result.state == checks::State::failed) style = Style::red;
  terminal.line("  " + checks::line_of(result), style);
}

void show_checks_heading(Terminal& terminal, const checks::Run& run) {
  terminal.paragraph();
  terminal.line(fmt::format("Checks on {}:", run.subject), Style::bold);
}

}  // namespace

checks::Run run_and_show(Terminal& terminal, checks::Checker& checker,
                         const std::stop_token& stop) {
  show_checks_heading(terminal, checker.state());
  return checker.run(stop, [&](const checks::Run& run, size_t index) {
    const checks::Result& result = run.results[index];
    if (result.state == checks::State::running) {
      terminal.line(visible_line(fmt::format("  {}: running {}", result.name, result.command)),
                    Style::dim);
    } else if (result.baseline != checks::Baseline::unknown) {
      const bool fails = result.baseline == checks::Baseline::fails;
      terminal.line(
          fmt::format("  {} {} without the changes.", result.name, fails ? "also fails" : "passes"),
          Style::yellow);
    } else {
      show_check_result(terminal, result);
      if (result.state == checks::State::failed) terminal.line(checks::last_lines_of(result));
    }
  });
}

void show_latest_checks(Terminal& terminal, review::Review& review) {
  try {
    const std::optional<checks::Run> run = checks::current_run(review);
    if (!run) return;
    show_checks_heading(terminal, *run);
    for (const checks::Result& result : run->results) {
      show_check_result(terminal, result);
    }
  } catch (const std::runtime_error& failure) {
    terminal.line(fmt::format("The checks cannot be shown: {}", failure.what()), Style::yellow);
  }
}

void offer_suggestions(Terminal& terminal, review::Review& review, const std::stop_token& stop) {
  const checks::Environment environment = checks::environment_of(review);
  if (!environment.config.checks.empty() || !terminal.is_interactive()) return;
  const std::vector<checks::Suggestion> suggestions = checks::suggest_checks(environment);
  if (suggestions.empty()) return;
  terminal.line("No checks are configured. The project's files suggest these:");
  terminal.line(checks::text_of(suggestions), Style::cyan);
  const auto answer = terminal.ask("Save them in .galley/config.toml, and run them? [y/N] ", stop);
  if (!answer || !is_yes(*answer))
    throw Error("Nothing was saved or checked. Name your own checks in .galley/config.toml.");
  terminal.line(checks::save_suggestions(review, suggestions));
}

bool ReviewChecks::are_configured() {
  try {
    if (!are_configured_) are_configured_ = checks::are_configured(review_);
    return *are_configured_;
  } catch (const std::runtime_error&) {
    return false;
  }
}

bool ReviewChecks::attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::runtime_error& failure) {
    terminal_.line(failure.what(), Style::yellow);
    return false;
  }
}

void ReviewChecks::check() {
  are_configured_.reset();
  attempt([this] {
    offer_suggestions(terminal_, review_, stop_);
    checks::Checker checker(review_, answers_());
    if (run_and_show(terminal_, checker, stop_).has(checks::State::failed))
      terminal_.line("t sends that to the agent, and leaves the changes in the draft.", Style::dim);
  });
  // A key that was pressed while the checks ran must not land what has failed.
  terminal_.set_input_aside();
}

bool ReviewChecks::send_failures() {
  has_sent_failures_ = attempt([this] {
    checks::send_failures(review_, checks::current_run(review_).value_or(checks::Run()));
    terminal_.line("The agent gets the failure with its next message.");
  });
  return has_sent_failures_;
}

bool ReviewChecks::is_worth_asking() {
  const auto accepts_files = [](const changes::Decision& decision) {
    return decision.has(changes::Verdict::accept) &&
           decision.change.kind != changes::ChangeKind::git;
  };
  if (std::ranges::none_of(answers_(), accepts_files)) return false;
  bool has_checks = false;
  attempt([&] { has_checks = checks::are_configured(review_); });
  return has_checks || must_pass_;
}

std::string ReviewChecks::state_of_answers() {
  std::string state = "not run";
  attempt([&] {
    const checks::Decisions decisions = answers_();
    if (const auto run = checks::current_run(review_, &decisions)) state = checks::tally_of(*run);
  });
  return state;
}

ReviewChecks::Choice ReviewChecks::ask_before_landing() {
  if (has_sent_failures_) return Choice::keep_in_draft;
  if (!is_worth_asking()) return Choice::land;
  if (must_pass_) {
    check();
    if (!stop_.stop_requested() && act_on("y")) return Choice::land;
  }
  while (!stop_.stop_requested()) {
    terminal_.paragraph();
    terminal_.line(fmt::format("Checks on what you accept: {}.", state_of_answers()), Style::bold);
    const auto answer = terminal_.ask(
        "Land it (y), check it (c), send a failure (t), go back (b) or decide later (s)? ", stop_);
    if (!answer) break;
    if (const auto choice = act_on(lower_case(*answer))) return *choice;
  }
  return Choice::keep_in_draft;
}

std::optional<ReviewChecks::Choice> ReviewChecks::act_on(const std::string& key) {
  if (key == "b") return Choice::go_back;
  if (key == "s" || key == "q" || is_no(key) || (key == "t" && send_failures()))
    return Choice::keep_in_draft;
  if (key == "c") check();
  if (!is_yes(key)) return std::nullopt;
  if (!must_pass_ || attempt([this] { checks::require_passed(review_, answers_()); }))
    return Choice::land;
  return std::nullopt;
}

void put_off_accepted(checks::Decisions& decisions) {
  const auto put_off = [](changes::Answer& answer) {
    if (answer.verdict == changes::Verdict::accept) answer.verdict = changes::Verdict::wait;
  };
  for (changes::Decision& decision : decisions) {
    put_off(decision.whole);
    std::ranges::for_each(decision.hunks, put_off);
  }
}

}  // namespace galley::cli
