#include "codereview/code_review.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "agent/modes.hpp"
#include "base/text.hpp"
#include "codereview/written_findings.hpp"
#include "conversation/compaction.hpp"
#include "frontend/copy_progress.hpp"
#include "galley/sandbox/error.hpp"
#include "review/open_findings.hpp"

namespace galley::codereview {
namespace {

using agent::Stop;
using policy::Mode;

/// Models overlook more in a longer diff, however large their context is.
constexpr size_t largest_part = size_t{100} * 1024;

constexpr const char* instructions =
    "Look for bugs, security holes, lost data and broken callers that these changes bring in. Read "
    "the code around them before you judge. ";
constexpr const char* reporting_by_tool =
    "Call report_finding once for each real problem, and for nothing that is a matter of taste. "
    "End with one or two sentences.";

std::vector<std::string> split_into_parts(const std::vector<std::string>& diffs, size_t limit) {
  std::vector<std::string> parts = {""};
  for (const std::string& diff : diffs) {
    if (parts.back().size() + diff.size() > limit && !parts.back().empty()) parts.emplace_back();
    const std::string_view heading = first_line_of(diff);
    for (const std::string_view line : split_lines(diff)) {
      if (parts.back().size() > limit) parts.push_back(fmt::format("{} (continued)\n", heading));
      parts.back() += shorten(without_ending(line), 1000) + "\n";
    }
  }
  return parts;
}

Stop review_parts(const Diffs& diffs, const std::string& focus, std::int64_t context,
                  const char* reporting, frontend::Frontend& frontend, const TurnRunner& run_turn) {
  const auto parts = split_into_parts(
      diffs.files,
      context == 0 ? largest_part : std::min(largest_part, conversation::bytes_for(context, 0.3)));
  const char* caveat =
      diffs.commit.empty()
          ? ""
          : " Give line numbers as this diff has them: the files may have changed since.";
  Stop ending = Stop::done;
  for (size_t index = 0; index < parts.size() && ending == Stop::done; ++index) {
    const std::string which =
        parts.size() > 1 ? fmt::format(", part {} of {}", index + 1, parts.size()) : "";
    const std::string typed(trim(fmt::format("Review {}{}. {}", diffs.description, which, focus)));
    const std::string task = fmt::format("{}\n{}{}{}", typed, instructions, reporting, caveat);
    if (!which.empty()) frontend.on_notice(fmt::format("Reviewing{}.", which.substr(1)));
    ending = run_turn({{typed, task}, fmt::format("{}\n\n{}", task, parts[index])});
  }
  return ending;
}

/// Holds a session in `review` mode, and then gives it its mode back.
class ReviewModeScope {
 public:
  ReviewModeScope(agent::Agent& agent, frontend::Frontend& frontend, const std::string& commit)
      : agent_(agent),
        frontend_(frontend),
        settings_(agent.context().settings),
        mode_before_(settings_.mode()) {
    agent_.tools().reviewed_commit = commit;
    switch_mode(settings_, frontend_, Mode::review);
  }
  ~ReviewModeScope() {
    agent_.tools().reviewed_commit.clear();
    if (settings_.mode() == Mode::review) switch_mode(settings_, frontend_, mode_before_);
  }
  ReviewModeScope(const ReviewModeScope&) = delete;
  ReviewModeScope& operator=(const ReviewModeScope&) = delete;

 private:
  agent::Agent& agent_;
  frontend::Frontend& frontend_;
  agent::Settings& settings_;
  Mode mode_before_;
};

std::vector<tools::Finding> pick(const agent::AgentContext& context, std::string_view which) {
  const size_t count = context.conversation.read(&conversation::History::findings).size();
  std::vector<tools::Finding> open = review::open_findings(context.workspace, context.conversation);
  if (count == 0 || (open.empty() && which == "all"))
    throw Error("There is no finding to fix. /review looks for some.");
  if (which == "all") return open;
  std::vector<tools::Finding> picked;
  std::istringstream words{std::string(which)};
  for (size_t number = 0; words >> number && number >= 1 && number <= count;) {
    const auto finding = std::ranges::find(open, number, &tools::Finding::number);
    if (finding == open.end())
      throw Error("Finding {} is fixed or dismissed, or its code has changed.", number);
    picked.push_back(*finding);
    if (words.eof()) return picked;
  }
  throw Error("Write /fix all, or /fix and numbers from 1 to {}.", count);
}

std::string drafted_text(const agent::AgentContext& context, const std::string& path) {
  const auto file = review::read_drafted(context.workspace, context.workspace.changes(), path);
  return file ? file->text : "";
}

std::string quote_of(const agent::AgentContext& context, const tools::Finding& finding,
                     std::string_view text) {
  const auto lines = split_lines(without_bom(text));
  if (finding.line == 0 || finding.line > lines.size()) return "";
  // The line is masked first, since a cut could leave half of a secret.
  const std::string line = context.conversation.without_secrets(trim(lines[finding.line - 1]));
  return fmt::format("  Line {} is now: {}\n", finding.line, shorten(to_utf8(line), 300));
}

Stop closing_fixed(const agent::AgentContext& context, const std::vector<tools::Finding>& findings,
                   const std::function<Stop()>& fix) {
  std::map<std::string, std::vector<tools::Finding>> by_path;
  std::map<std::string, std::string> texts;
  for (const tools::Finding& finding : findings) {
    if (!texts.contains(finding.path)) texts[finding.path] = drafted_text(context, finding.path);
    by_path[finding.path].push_back(finding);
  }
  const Stop ending = fix();
  if (ending != Stop::done) return ending;
  for (const auto& [path, in_file] : by_path) {
    review::close_fixed_findings(context.conversation, in_file, texts[path],
                                 drafted_text(context, path));
  }
  return ending;
}

}  // namespace

Stop review_code(agent::Agent& agent, const Subject& subject, const agent::Turn& turn,
                 const TurnRunner& run_turn) {
  const agent::AgentContext& context = agent.context();
  frontend::Frontend& frontend = turn.frontend;
  // A review changes the mode, which sub-agents share.
  if (!agent.subagents().running().empty())
    throw Error(
        "Sub-agents are at work. Wait for them, use /tasks stop all, or review in a side chat.");
  context.workspace.prepare(copy_progress(frontend, turn.stop));
  context.workspace.refresh();
  const Diffs diffs = collect_diffs(context, subject, turn.stop);
  if (!diffs.withheld.empty()) {
    frontend.on_notice("Left out, since the model may not read it: " +
                       shorten(fmt::format("{}", fmt::join(diffs.withheld, ", ")), 500));
  }
  if (diffs.outside > 0) {
    frontend.on_notice(fmt::format(
        "Left out: {} outside this folder. Start at the top of the repository for those.",
        count_of(diffs.outside, "file")));
  }
  context.conversation.add(conversation::ReviewBegan{});
  if (diffs.files.empty()) {
    frontend.on_notice(fmt::format("There is nothing to review in {}.", diffs.description));
    return Stop::done;
  }
  const bool has_guest = context.has_guest();
  const std::int64_t context_size =
      has_guest ? 0 : agent.prepared_model(turn).context_size(turn.stop);
  frontend.on_notice(
      fmt::format("Reviewing {}: {}.", diffs.description, count_of(diffs.files.size(), "file")));
  const ReviewModeScope reviewing(agent, frontend, diffs.commit);
  if (!has_guest)
    return review_parts(diffs, subject.focus, context_size, reporting_by_tool, frontend, run_turn);
  return review_parts(
      diffs, subject.focus, 0, reporting_in_writing, frontend, [&](agent::Task task) {
        const size_t first_message =
            context.conversation.read([](const auto& history) { return history.messages.size(); });
        const Stop ending = run_turn(std::move(task));
        record_written_findings(agent, first_message, turn);
        return ending;
      });
}

Stop fix_findings(const agent::AgentContext& context, std::string_view which,
                  const TurnRunner& run_turn) {
  context.workspace.refresh();
  std::string task =
      "Fix what the review found here, and nothing else. Check first that it is real.\n\n";
  const std::vector<tools::Finding> picked = pick(context, which);
  for (const tools::Finding& finding : picked) {
    task +=
        format_finding(finding) + quote_of(context, finding, drafted_text(context, finding.path));
  }
  return closing_fixed(context, picked,
                       [&] { return run_turn({{fmt::format("/fix {}", which), task}, task}); });
}

Stop retry_closing_findings(const agent::AgentContext& context,
                            const std::function<Stop()>& retry) {
  const std::string typed = context.conversation.read([](const conversation::History& history) {
    const auto turns = history.turns();
    return turns.empty() ? std::string() : turns.back().prompt.typed;
  });
  if (!typed.starts_with("/fix ")) return retry();
  const std::vector<std::string> words = split(typed, ' ');
  std::vector<tools::Finding> open = review::open_findings(context.workspace, context.conversation);
  std::erase_if(open, [&](const tools::Finding& finding) {
    return words.back() != "all" && std::ranges::count(words, std::to_string(finding.number)) == 0;
  });
  return closing_fixed(context, open, retry);
}

}  // namespace galley::codereview
