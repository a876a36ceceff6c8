#include "session/code_review.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "conversation/compaction.hpp"
#include "galley/sandbox/error.hpp"
#include "session/gate.hpp"
#include "session/model_step.hpp"
#include "session/modes.hpp"
#include "session/preparation.hpp"
#include "session/turn.hpp"

namespace galley::session {
namespace {

using agent::Stop;
using policy::Mode;

/// Beyond this a model's attention thins, however large its context is.
constexpr size_t largest_part = size_t{100} * 1024;

constexpr const char* instructions =
    "Look for bugs, security holes, lost data and broken callers that these changes bring in. Read "
    "the code around them before you judge. Call report_finding once for each real problem, and "
    "for nothing that is a matter of taste. End with one or two sentences.";

std::vector<std::string> split_into_parts(const std::vector<std::string>& diffs, size_t limit) {
  std::vector<std::string> parts = {""};
  for (const std::string& diff : diffs) {
    if (parts.back().size() + diff.size() > limit && !parts.back().empty()) parts.emplace_back();
    const std::string_view heading = std::string_view(diff).substr(0, diff.find('\n'));
    for (const std::string_view line : split_lines(diff)) {
      if (parts.back().size() > limit) parts.push_back(fmt::format("{} (continued)\n", heading));
      parts.back() += shorten(without_ending(line), 1000) + "\n";
    }
  }
  return parts;
}

Stop review_parts(State& state, Frontend& frontend, const Material& material,
                  const std::string& focus, const std::stop_token& stop) {
  const std::int64_t context = context_size(state, stop);
  const auto parts = split_into_parts(
      material.diffs,
      context == 0 ? largest_part : std::min(largest_part, conversation::bytes_for(context, 0.3)));
  const char* caveat =
      material.commit.empty()
          ? ""
          : " Give line numbers as this diff has them: the files may have changed since.";
  Stop ending = Stop::done;
  for (size_t index = 0; index < parts.size() && ending == Stop::done; ++index) {
    const std::string which =
        parts.size() > 1 ? fmt::format(", part {} of {}", index + 1, parts.size()) : "";
    const std::string typed(
        trim(fmt::format("Review {}{}. {}", material.description, which, focus)));
    const std::string task = fmt::format("{}\n{}{}", typed, instructions, caveat);
    if (!which.empty()) frontend.on_notice(fmt::format("Reviewing{}.", which.substr(1)));
    ending = run_turn(state, frontend, {{typed, task}, fmt::format("{}\n\n{}", task, parts[index])},
                      stop);
  }
  return ending;
}

/// Holds a session in `review` mode, and then gives it its mode back.
class Reviewing {
 public:
  Reviewing(State& state, Frontend& frontend, const std::string& commit)
      : state_(state), frontend_(frontend), mode_before_(state.shared->mode) {
    state_.bench.reviewed_commit = commit;
    switch_mode(state_, frontend_, Mode::review);
  }
  ~Reviewing() {
    state_.bench.reviewed_commit.clear();
    if (state_.shared->mode == Mode::review) switch_mode(state_, frontend_, mode_before_);
  }
  Reviewing(const Reviewing&) = delete;
  Reviewing& operator=(const Reviewing&) = delete;

 private:
  State& state_;
  Frontend& frontend_;
  Mode mode_before_;
};

std::vector<tools::Finding> pick(const std::vector<tools::Finding>& findings,
                                 std::string_view which) {
  if (findings.empty()) throw Error("There is no finding to fix. /review looks for some.");
  if (which == "all") return findings;
  std::vector<tools::Finding> picked;
  std::istringstream words{std::string(which)};
  for (size_t number = 0; words >> number && number >= 1 && number <= findings.size();) {
    picked.push_back(findings[number - 1]);
    if (words.eof()) return picked;
  }
  throw Error("Write /fix all, or /fix and numbers from 1 to {}.", findings.size());
}

}  // namespace

Stop review_code(State& state, Frontend& frontend, const Subject& subject,
                 const std::stop_token& stop) {
  // It changes the mode, which they share.
  if (!state.subagents.running().empty())
    throw Error(
        "Sub-agents are at work. Wait for them, use /tasks stop all, or review in a side chat.");
  prepare_draft(state.workspace, frontend, stop);
  state.sync();
  const Material material = gather(state, subject, situation_of(state, Mode::review), stop);
  if (!material.withheld.empty()) {
    frontend.on_notice("Left out, since the model may not read it: " +
                       shorten(fmt::format("{}", fmt::join(material.withheld, ", ")), 500));
  }
  if (material.outside > 0) {
    frontend.on_notice(fmt::format(
        "Left out: {} outside this folder. Start at the top of the repository for those.",
        count_of(material.outside, "file")));
  }
  state.conversation.add(conversation::ReviewBegan{});
  if (material.diffs.empty()) {
    frontend.on_notice(fmt::format("There is nothing to review in {}.", material.description));
    return Stop::done;
  }
  prepare_model(state, frontend, stop);
  frontend.on_notice(fmt::format("Reviewing {}: {}.", material.description,
                                 count_of(material.diffs.size(), "file")));
  const Reviewing reviewing(state, frontend, material.commit);
  return review_parts(state, frontend, material, subject.focus, stop);
}

Stop fix_findings(State& state, Frontend& frontend, std::string_view which,
                  const std::stop_token& stop) {
  state.require_writable();
  std::string task =
      "Fix what the review found here, and nothing else. Check first that it is real.\n\n";
  for (const tools::Finding& finding : pick(state.bench.findings, which)) {
    task += format_finding(finding);
  }
  switch_mode(state, frontend, Mode::ask);
  return run_turn(state, frontend, {{fmt::format("/fix {}", which), task}, task}, stop);
}

}  // namespace galley::session
