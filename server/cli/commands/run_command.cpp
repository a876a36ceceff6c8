#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/common.hpp"
#include "cli/json_frontend.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "galley/sandbox/error.hpp"
#include "model/image.hpp"

namespace galley::cli {
namespace {

session::Origin origin_of(const RunOptions& run) {
  if (run.is_side_chat) return session::Origin::side_chat;
  if (run.forks) return session::Origin::fork;
  return run.continues || !run.session_id.empty() ? session::Origin::resume : session::Origin::none;
}

session::Options session_options(const RunOptions& run) {
  session::Options options{
      .roots = roots_with(run.more_roots),
      .location = run.scratch ? session::Location::scratch : session::Location::roots,
      .origin = origin_of(run),
      .mode = policy::parse_mode(run.mode),
      .model = run.model,
      .approves_edits = run.approves_edits,
      .overrides = run.overrides};
  if (options.origin == session::Origin::none) return options;
  const session::SessionRecord record = find_record(run.session_id);
  options.source = record.id;
  options.roots.front() = record.folder;
  return options;
}

agent::Prompt prompt_of(const RunOptions& options, bool is_interactive) {
  std::string task = fmt::format("{}", fmt::join(options.words, " "));
  // A script may be passing on somebody else's text.
  if (!is_interactive && session::bang_command(task))
    throw Error("a task that starts with ! runs unconfined, so it is taken only from a terminal.");
  agent::Prompt prompt{.typed = std::move(task), .is_from_keyboard = is_interactive};
  std::ranges::transform(options.images, std::back_inserter(prompt.images), model::read_image);
  return prompt;
}

/// Whether the current folder may not lead to the session.
bool is_elsewhere(const RunOptions& options) {
  return options.scratch || !options.session_id.empty();
}

int run_in_terminal(const RunOptions& options, const std::stop_token& stop) {
  session::Session session(session_options(options));
  Terminal terminal;
  TerminalFrontend frontend(terminal);
  terminal.line(fmt::format("{} · {} mode · {} draft{} · session {}",
                            visible_line(session.jail().roots().front()),
                            policy::info_of(session.settings().mode()).id, session.setup().draft,
                            session.is_sandboxed() ? "" : " · no sandbox", session.id()),
                Style::dim);
  try {
    const agent::Stop ending =
        session.prompt(prompt_of(options, terminal.is_interactive()), frontend.turn(stop));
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
    session::Session session(session_options(options));
    print_json_start(session);
    JsonFrontend frontend;
    const agent::Stop ending = session.prompt(prompt_of(options, false), {frontend, stop});
    print_json_end(session, ending);
    return exit_status_of(ending);
  } catch (const std::exception& failure) {
    print_json_error(failure.what());
    throw;
  }
}

}  // namespace

int run_task(const RunOptions& options) {
  const Interrupts interrupts;
  const std::jthread warming = session::warm_up();
  return options.json ? run_as_json(options, interrupts.token())
                      : run_in_terminal(options, interrupts.token());
}

}  // namespace galley::cli
