#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/chat/chat_loops.hpp"
#include "cli/commands/attempts_command.hpp"
#include "cli/commands/command_ending.hpp"
#include "cli/commands/command_review.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/console/console_log.hpp"
#include "cli/input_secrets.hpp"
#include "cli/json_frontend.hpp"
#include "cli/piped_input.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "galley/sandbox/error.hpp"
#include "model/image.hpp"
#include "session/attempts/contest.hpp"
#include "session/choices.hpp"
#include "session/commands/command_kinds.hpp"
#include "session/port_offers.hpp"
#include "session/session.hpp"

namespace galley::cli {
namespace {

session::Origin origin_of(const RunOptions& run) {
  if (run.is_side_chat) return session::Origin::side_chat;
  if (run.copies_draft) return session::Origin::fork_with_own_draft;
  if (run.forks) return session::Origin::fork;
  return run.continues || !run.session_id.empty() ? session::Origin::resume : session::Origin::none;
}

session::Options session_options(const RunOptions& run) {
  session::Options options = options_for_new(run.workspace);
  if (run.scratch) options.location = session::Location::scratch;
  options.origin = origin_of(run);
  options.mode = policy::parse_mode(run.mode);
  options.model = run.model;
  options.approves_edits = run.approves_edits;
  if (options.origin == session::Origin::none) return options;
  const session::SessionRecord record = find_record(run.session_id);
  options.source = record.id;
  options.roots.front() = record.folder;
  return options;
}

std::string task_in(const RunOptions& options) {
  return fmt::format("{}", fmt::join(options.words, " "));
}

agent::Prompt prompt_of(const RunOptions& options, const std::optional<PipedInput>& input,
                        const session::Session& session, bool is_typed) {
  std::string task = task_in(options);
  // A script may be passing on somebody else's text.
  if (!is_typed && session::bang_command(task))
    throw Error("a task that starts with ! runs unconfined, so it is taken only from a terminal.");
  agent::Prompt prompt{.typed = std::move(task), .is_from_keyboard = is_typed && !input};
  if (input)
    prompt.attachments.push_back(
        {"standard input", guard_secrets(*input, session.conversation().secrets())});
  std::ranges::transform(options.images, std::back_inserter(prompt.images), model::read_image);
  return prompt;
}

/// Whether the current folder may not lead to the session.
bool is_elsewhere(const RunOptions& options) {
  return options.scratch || !options.session_id.empty();
}

agent::Stop prompt_with_ports(session::Session& session, const agent::Prompt& prompt,
                              const agent::Turn& turn) {
  const session::PortOffers offers(session, turn.frontend);
  return session.prompt(prompt, turn);
}

/// Empty for Galley's own agent.
std::string guest_label(const session::Session& session) {
  const std::string choice = session.settings().get().model;
  if (!choice.starts_with(config::guest_choice_prefix)) return "";
  return " · " + visible_line(session::title_of_choice(*session.config(), choice));
}

int run_in_terminal(const RunOptions& options, const std::stop_token& stop) {
  const std::optional<PipedInput> input = input_for(options, stop);
  if (stop.stop_requested()) return interrupted_status;
  const bool is_typed = Terminal().is_interactive();
  take_keyboard_after_pipe();
  session::Session session(session_options(options));
  Terminal terminal;
  TerminalFrontend frontend(terminal);
  terminal.line(fmt::format("{}{} · {} mode · {} draft{} · session {}",
                            visible_line(session.jail().roots().front()), guest_label(session),
                            policy::info_of(session.settings().mode()).id, session.setup().draft,
                            session.is_sandboxed() ? "" : " · no sandbox", session.id()),
                Style::dim);
  try {
    const agent::Stop ending = prompt_with_ports(
        session, prompt_of(options, input, session, is_typed), frontend.turn(stop));
    if (ending == agent::Stop::cancelled) frontend.on_notice("Stopped.");
    terminal.end_line();
    show_what_is_left(terminal, session, is_elsewhere(options));
    frontend.show_usage();
    return exit_status_of(ending);
  } catch (const std::exception&) {
    terminal.end_line();
    show_what_is_left(terminal, session, is_elsewhere(options));
    throw;
  }
}

int run_as_json(const RunOptions& options, const std::stop_token& stop) {
  try {
    const std::optional<PipedInput> input = input_for(options, stop);
    session::Session session(session_options(options));
    print_json_start(session);
    JsonFrontend frontend;
    const agent::Stop ending =
        prompt_with_ports(session, prompt_of(options, input, session, false), {frontend, stop});
    print_json_end(session, ending);
    return exit_status_of(ending);
  } catch (const std::exception& failure) {
    print_json_error(failure.what());
    throw;
  }
}

std::vector<session::Attempt> run_contest(const RunOptions& options,
                                          const std::optional<PipedInput>& input,
                                          const agent::Turn& turn) {
  session::Contest contest(
      {options.attempts, options.attempt_models, session_options(options), task_in(options)});
  const agent::Prompt prompt = prompt_of(options, input, contest.first_session(), false);
  return std::move(contest).run(prompt, turn);
}

int run_attempts_in_terminal(const RunOptions& options, const std::stop_token& stop) {
  const std::optional<PipedInput> input = input_for(options, stop);
  if (stop.stop_requested()) return interrupted_status;
  take_keyboard_after_pipe();
  Terminal terminal;
  TerminalFrontend frontend(terminal);
  const std::vector<session::Attempt> contest = run_contest(options, input, {frontend, stop});
  frontend.end_reply();
  const agent::Stop ending = session::ending_of(contest, stop);
  conclude_contest(contest, options, terminal, frontend.turn(stop));
  return exit_status_of(ending);
}

int run_attempts_as_json(const RunOptions& options, const std::stop_token& stop) {
  try {
    JsonFrontend frontend;
    const auto contest = run_contest(options, input_for(options, stop), {frontend, stop});
    print_json_attempts(contest);
    return exit_status_of(session::ending_of(contest, stop));
  } catch (const std::exception& failure) {
    print_json_error(failure.what());
    throw;
  }
}

}  // namespace

/// Galley's own commands have no use for input, so they leave it alone.
std::optional<PipedInput> input_for(const RunOptions& options, const std::stop_token& stop) {
  if (options.is_input_sent) return options.sent_input;
  const std::string task = task_in(options);
  if (!session::bang_command(task) && !session::is_built_in_command(task))
    return read_piped_input(options.waits_for_input, stop);
  if (options.waits_for_input || has_piped_input()) {
    print_notices({fmt::format("{} does not read standard input, so it goes without it.",
                               split_first_word(trim(task)).first)});
  }
  return std::nullopt;
}

int run_conversation(const RunOptions& options) {
  send_log_through_console();
  Interrupts interrupts;
  const std::jthread warming = session::warm_up();
  const session::Options chosen = session_options(options);
  auto session = std::make_unique<session::Session>(chosen);
  run_chat_loop(chosen, session, interrupts);
  Terminal terminal;
  store::Database database = store::open();
  const bool needs_id =
      is_elsewhere(options) || session::awaits_pick(database, session->jail().roots().front());
  show_what_is_left(terminal, *session, needs_id);
  if (!session->conversation().session_id().empty()) {
    terminal.line(fmt::format("galley {} goes on with this conversation.",
                              needs_id ? "--session " + session->id() : "-c"),
                  Style::dim);
  }
  return interrupts.renew() ? 0 : interrupted_status;
}

int run_task(const RunOptions& options) {
  const Interrupts interrupts;
  const std::jthread warming = session::warm_up();
  if (options.attempts || !options.attempt_models.empty()) {
    return options.json ? run_attempts_as_json(options, interrupts.token())
                        : run_attempts_in_terminal(options, interrupts.token());
  }
  return options.json ? run_as_json(options, interrupts.token())
                      : run_in_terminal(options, interrupts.token());
}

}  // namespace galley::cli
