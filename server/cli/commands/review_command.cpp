#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands/command_ending.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "codereview/finding_formats.hpp"
#include "galley/sandbox/error.hpp"
#include "session/session.hpp"

namespace galley::cli {
namespace {

using codereview::Report;

constexpr int findings_status = 4;

session::Options session_options(const ReviewOptions& review) {
  session::Options options =
      review.of_draft ? options_for_stored(review.session_id, session::Origin::same_draft)
                      : session::Options{.roots = roots_with({})};
  options.mode = policy::Mode::review;
  options.model = review.model;
  options.is_minor = true;
  options.environment = review.environment;
  options.overrides = review.overrides;
  return options;
}

codereview::Subject subject_of(const ReviewOptions& options) {
  using Kind = codereview::Subject::Kind;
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
  const agent::Stop ending =
      session.review_code(subject_of(options), frontend.turn(interrupts.token()));
  progress.paragraph();

  Report report{session.id(), session.jail().roots().front(),
                session.conversation().read(&conversation::History::findings),
                ending == agent::Stop::done};
  std::ranges::stable_sort(report.findings, std::greater(), &tools::Finding::severity);
  print_report(report, options.format);
  if (std::ferror(stdout) != 0 && errno != EPIPE) throw_errno("cannot write the report");
  if (options.format == "text" && !report.findings.empty()) progress.write("\n");
  print_verdict(progress, report, !session.is_read_only());
  frontend.show_usage();
  if (!report.is_complete) return exit_status_of(ending);
  const auto is_named = [&](tools::Severity severity) {
    return name_of(severity) == options.fail_on;
  };
  const auto* least = std::ranges::find_if(tools::severities, is_named);
  if (report.findings.empty() || least == tools::severities.end()) return 0;
  return report.findings.front().severity >= *least ? findings_status : 0;
}

}  // namespace galley::cli
