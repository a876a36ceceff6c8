#include "cli/commands/attempts_command.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/text.hpp"
#include "cli/commands/command_ending.hpp"
#include "cli/commands/command_review.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/terminal.hpp"
#include "galley/protocol/json.hpp"
#include "session/attempts/picking.hpp"
#include "session/session.hpp"

namespace galley::cli {
namespace {

std::vector<session::Attempt> contest_in(const AttemptsOptions& options) {
  store::Database database = store::open();
  const std::string folder = options.session_id.empty() ? std::filesystem::current_path().string()
                                                        : find_record(options.session_id).folder;
  return session::find_contest(database, options.session_id, folder);
}

Json encode_attempt(const session::AttemptSummary& summary) {
  const session::Attempt& attempt = summary.attempt;
  Json files = Json::array();
  for (const auto& [path, lines] : summary.files) {
    files.push_back({{"path", path}, {"added", lines.added}, {"removed", lines.removed}});
  }
  Json checks = Json::array();
  for (const auto& [name, state] : summary.checks) {
    checks.push_back({{"name", name}, {"state", state}});
  }
  return {{"type", "attempt"},
          {"number", attempt.number},
          {"session", attempt.session_id},
          {"model", attempt.model},
          {"state", summary.state},
          {"failure", attempt.failure.empty() ? Json() : Json(attempt.failure)},
          {"picked", attempt.is_picked},
          {"landed", attempt.has_landed},
          {"files", std::move(files)},
          {"added", summary.lines.added},
          {"removed", summary.lines.removed},
          {"commits", summary.commits},
          {"checks", std::move(checks)},
          {"milliseconds", attempt.duration.count()},
          {"input", attempt.spent.input},
          {"output", attempt.spent.output},
          {"cost_usd", attempt.spent.has_cost() ? Json(attempt.spent.cost) : Json()},
          {"cost_is_partial", attempt.spent.is_cost_partial()}};
}

/// The commands to go on with name a session if the current folder may not lead to it.
void show_attempt_summaries(Terminal& terminal,
                            const std::vector<session::AttemptSummary>& summaries,
                            bool is_elsewhere) {
  const std::string which =
      is_elsewhere ? " --session " + summaries.front().attempt.session_id : "";
  terminal.line(session::comparison_table(summaries));
  terminal.paragraph();
  terminal.prose(fmt::format("galley attempts diff 1 2{0} shows how two differ, and galley "
                             "attempts pick 1{0} chooses one.",
                             which),
                 Style::dim);
}

}  // namespace

void print_json_attempts(const std::vector<session::Attempt>& contest) {
  for (const session::AttemptSummary& summary : session::summarize(contest)) {
    write_raw(dump_json(encode_attempt(summary)) + "\n");
  }
}

void conclude_contest(const std::vector<session::Attempt>& contest, const RunOptions& options,
                      Terminal& terminal, const agent::Turn& turn) {
  const std::vector<session::AttemptSummary> summaries = session::summarize(contest);
  terminal.paragraph();
  const bool is_elsewhere = options.scratch || !options.session_id.empty();
  show_attempt_summaries(terminal, summaries, is_elsewhere);
  if (!terminal.is_interactive() || turn.stop.stop_requested()) return;
  const std::optional<session::Attempt> picked = session::ask_for_pick(summaries, turn);
  if (!picked) return;
  store::Database database = store::open();
  session::pick_attempt(database, *picked);
  session::Options stored = options_for_stored(picked->session_id, session::Origin::resume);
  stored.overrides = options.workspace.overrides;
  session::Session session(stored);
  session.prompt({"/changes"}, turn);
  if (session.conversation().read(&conversation::History::unsent_review_notes) > 0)
    session.prompt({"/notes"}, turn);
  show_what_is_left(terminal, session, is_elsewhere);
}

int compare_attempts(const AttemptsOptions& options) {
  Terminal terminal;
  if (options.json) {
    print_json_attempts(contest_in(options));
  } else {
    show_attempt_summaries(terminal, session::summarize(contest_in(options)),
                           !options.session_id.empty());
  }
  return 0;
}

int diff_attempts(const AttemptsOptions& options) {
  const std::vector<session::Attempt> contest = contest_in(options);
  const std::string patch =
      session::patch_between(session::attempt_numbered(contest, options.number),
                             session::attempt_numbered(contest, options.other_number));
  if (patch.empty()) print_notices({"Their files are the same."});
  Terminal terminal;
  if (!terminal.is_screen()) {
    write_raw(patch);
    return 0;
  }
  for (const std::string_view line : split_lines(patch)) {
    const Style unless_added = line.starts_with('-') ? Style::red : Style::plain;
    terminal.line(without_ending(line), line.starts_with('+') ? Style::green : unless_added);
  }
  return 0;
}

int pick_attempt(const AttemptsOptions& options) {
  const std::vector<session::Attempt> contest = contest_in(options);
  const session::Attempt& picked = session::attempt_numbered(contest, options.number);
  store::Database database = store::open();
  session::pick_attempt(database, picked);
  Terminal terminal;
  terminal.line(session::describe_pick(contest, picked));
  const std::string which = options.session_id.empty() ? "" : " --session " + picked.session_id;
  terminal.line(fmt::format("Go on with galley diff{0}, galley land{0} or galley{1}.", which,
                            which.empty() ? " -c" : which),
                Style::dim);
  return 0;
}

}  // namespace galley::cli
