#include "cli/review_command.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/finding_formats.hpp"
#include "cli/interrupts.hpp"
#include "cli/run_command.hpp"
#include "cli/stored_session.hpp"
#include "cli/terminal_frontend.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::cli {
namespace {

constexpr int findings_status = 4;

session::Options session_options(const ReviewOptions& review) {
  session::Options options = review.of_draft
                                 ? options_for_stored(review.session_id, session::Descent::draft)
                                 : session::Options{.roots = roots_with({})};
  options.mode = policy::Mode::review;
  options.model = review.model;
  options.is_minor = true;
  options.overrides = review.overrides;
  return options;
}

session::Subject subject_of(const ReviewOptions& options) {
  using Kind = session::Subject::Kind;
  const std::string focus = fmt::format("{}", fmt::join(options.focus, " "));
  if (options.base) return {Kind::base, *options.base, focus};
  if (options.commit) return {Kind::commit, *options.commit, focus};
  return {options.of_draft ? Kind::draft : Kind::uncommitted, "", focus};
}

void print_report(const Report& report, const std::string& format) {
  if (format != "text") {
    write_raw(format == "json" ? as_json(report) : as_sarif(report));
    return;
  }
  Terminal terminal;
  for (const tools::Finding& finding : report.findings) {
    terminal.paragraph();
    show_finding(terminal, finding);
  }
}

void print_verdict(Terminal& terminal, const Report& report, bool can_fix) {
  terminal.paragraph();
  terminal.line(fmt::format("{}{}.",
                            report.findings.empty() ? "No findings"
                                                    : count_of(report.findings.size(), "finding"),
                            report.is_complete ? "" : " so far: the review ended early"),
                Style::bold);
  if (report.findings.empty() || !can_fix) return;
  terminal.line(fmt::format("To have one fixed: galley run --session {} /fix {}", report.session_id,
                            report.findings.front().number),
                Style::dim);
}

}  // namespace

int review_code(const ReviewOptions& options) {
  const Interrupts interrupts;
  session::Session session(session_options(options));
  // Standard output is the report's.
  Terminal progress(stderr);
  TerminalFrontend frontend(progress, {.shows_findings = false});
  const agent::Stop ending = session.review(subject_of(options), frontend, interrupts.token());
  progress.paragraph();

  Report report{session.id(), session.jail().roots().front(), session.findings(),
                ending == agent::Stop::done};
  std::ranges::stable_sort(report.findings, std::greater(), &tools::Finding::severity);
  print_report(report, options.format);
  if (std::ferror(stdout) != 0 && errno != EPIPE) throw_errno("cannot write the report");
  if (options.format == "text" && !report.findings.empty()) progress.write("\n");
  print_verdict(progress, report, !session.is_read_only());
  frontend.show_usage();
  if (!report.is_complete) return status_of(ending);
  const auto least =
      std::ranges::find(tools::severity_names, options.fail_on) - tools::severity_names.begin();
  return !report.findings.empty() && static_cast<int>(report.findings.front().severity) >= least
             ? findings_status
             : 0;
}

}  // namespace galley::cli
