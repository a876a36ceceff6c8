#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "process/git.hpp"
#include "tools/files/named_encoding.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

constexpr size_t finding_text_limit = 4000;
constexpr std::int64_t last_line = 1'000'000'000;

std::string reviewed_text(const ToolContext& context, const sandbox::Place& place,
                          const std::stop_token& stop) {
  const std::string name = context.jail.display(place);
  const auto decode = [&](const std::string& bytes) {
    return FileCodec(bytes, named_encoding(context, place)).decode(bytes);
  };
  if (!context.reviewed_commit.empty()) {
    const process::Git git(context.runtime.launcher(), context.jail.roots().front(), stop);
    const process::ProgramResult blob =
        git.try_run({"cat-file", "blob", fmt::format("{}:./{}", context.reviewed_commit, name)});
    if (blob.status == 0) return decode(blob.output);
  } else if (const sandbox::ReadOnlyTree& view = context.workspace.backend().view(place.layer);
             view.stat(place.path).kind == sandbox::Kind::file) {
    return decode(view.open_file(place.path).read(changes::text_limit));
  }
  throw Error("There is no file {}. For a deleted one, name a line that depends on it.", name);
}

/// Models miscount lines, so they also say what the first one holds.
void check_location(const Finding& finding, std::string_view text, std::string_view quote) {
  const auto lines = split_lines(without_bom(text));
  if (finding.end_line < finding.line) throw Error("end_line is before line.");
  if (finding.end_line > std::max<size_t>(lines.size(), 1))
    throw Error("{} has only {}.", finding.path, count_of(lines.size(), "line"));
  quote = trim(quote);
  quote = trim(first_line_of(quote));
  std::vector<size_t> matches;
  for (size_t line = 1; line <= lines.size() && !quote.empty(); ++line) {
    if (to_utf8(lines[line - 1]).find(quote) == std::string::npos) continue;
    if (line >= finding.line && line <= finding.end_line) return;
    if (matches.size() < 10) matches.push_back(line);
  }
  if (quote.empty() && (lines.empty() || trim(lines[finding.line - 1]).empty())) return;
  if (quote.empty())
    throw Error("Quote the text of line {}, so that it can be checked.", finding.line);
  if (matches.empty())
    throw Error("The quote is nowhere in {}. Read the file, and report it again.", finding.path);
  throw Error("The quote is not at line {} but at {}. Report it again.", finding.line,
              fmt::join(matches, ", "));
}

Finding finding_in(const Arguments& arguments, std::string path) {
  const auto line = arguments.number("line", 1, last_line);
  const auto severity = arguments.choice("severity", severities);
  if (!line || !severity) throw Error("The argument {} is missing.", line ? "severity" : "line");
  Finding finding{
      .path = std::move(path),
      .line = static_cast<size_t>(*line),
      .end_line = static_cast<size_t>(arguments.number("end_line", 1, last_line).value_or(*line)),
      .severity = *severity,
      .explanation = shorten(trim(arguments.text("explanation")), finding_text_limit),
      .fix = arguments.optional_text("fix").value_or("")};
  if (finding.explanation.empty()) throw Error("The explanation is empty.");
  if (finding.fix.size() > finding_text_limit)
    throw Error("The fix is longer than {} bytes. Leave it out.", finding_text_limit);
  return finding;
}

Action prepare_finding(const Arguments& arguments, ToolContext& context) {
  const sandbox::Place place = context.jail.resolve(arguments.text("path"), sandbox::Intent::read);
  const Finding finding = finding_in(arguments, context.jail.display(place));
  const std::string quote = arguments.optional_text("quote").value_or("");
  const auto run = [=, &context](const Grant& grant) {
    const std::string text = reviewed_text(context, place, grant.stop);
    check_location(finding, text, quote);
    Finding placed = finding;
    placed.anchor = anchor_at(text, {finding.line, finding.end_line});
    return Result{.finding = std::move(placed)};
  };
  // The check tells the model what the file holds, so it counts as reading.
  return {.card = Card{Kind::other, fmt::format("Report {}:{}", finding.path, finding.line),
                       context.jail.absolute(place)},
          .request = policy::Request{policy::Act::read, context.jail.absolute(place)},
          .run = run};
}

}  // namespace

Finding anchored(Finding finding, const ToolContext& context, const std::stop_token& stop) {
  const sandbox::Place place = context.jail.resolve(finding.path, sandbox::Intent::read);
  finding.path = context.jail.display(place);
  const std::string text = reviewed_text(context, place, stop);
  if (finding.line == 0 || finding.end_line < finding.line ||
      finding.end_line > std::max<size_t>(split_lines(text).size(), 1))
    throw Error("{} has no such line.", finding.path);
  finding.anchor = anchor_at(text, {finding.line, finding.end_line});
  return finding;
}

std::string_view name_of(Severity severity) {
  switch (severity) {
    case Severity::note:
      return "note";
    case Severity::warning:
      return "warning";
    case Severity::error:
      break;
  }
  return "error";
}

Result with_finding_numbered(Finding finding, const std::vector<Finding>& earlier) {
  const auto is_same = [&](const Finding& other) {
    return other.path == finding.path && other.line == finding.line &&
           other.explanation == finding.explanation;
  };
  if (std::ranges::any_of(earlier, is_same))
    return {.text = "You have reported that already.", .failed = true};
  finding.number = earlier.size() + 1;
  return {.text = fmt::format("Recorded as finding {}.", finding.number),
          .summary = fmt::format("finding {}", finding.number),
          .finding = std::move(finding)};
}

std::string heading_of(const Finding& finding) {
  return fmt::format("{}:{}: {}:", visible_line(finding.path), finding.line,
                     name_of(finding.severity));
}

std::string format_finding(const Finding& finding) {
  std::string text =
      fmt::format("{} {} [{}]\n", heading_of(finding), finding.explanation, finding.number);
  if (finding.fix.empty()) return text;
  text += finding.line == finding.end_line
              ? "  Suggested for that line:\n"
              : fmt::format("  Suggested for lines {} to {}:\n", finding.line, finding.end_line);
  for (const std::string_view line : split_lines(finding.fix)) {
    text += fmt::format("  | {}\n", without_ending(line));
  }
  return text;
}

Tool report_finding_tool() {
  return {{"report_finding", "In a code review, report one problem.", R"json({
    "type": "object", "required": ["path", "line", "quote", "severity", "explanation"], "properties": {
      "path": {"type": "string"},
      "line": {"type": "integer"},
      "end_line": {"type": "integer"},
      "quote": {"type": "string", "description": "The text of that line"},
      "severity": {"type": "string", "enum": ["error", "warning", "note"]},
      "explanation": {"type": "string"},
      "fix": {"type": "string", "description": "Code to replace those lines"}}})json"},
          prepare_finding};
}

}  // namespace galley::tools
