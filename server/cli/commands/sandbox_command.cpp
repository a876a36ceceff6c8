#include "cli/commands/command_ending.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "session/session.hpp"

namespace galley::cli {
namespace {

session::Options session_options(const SandboxOptions& command) {
  session::Options options = options_for_new(command.workspace);
  if (command.is_temporary) options.location = session::Location::temporary;
  options.mode = command.keeps_draft ? policy::Mode::ask : policy::Mode::bypass;
  return options;
}

}  // namespace

int run_in_sandbox(const SandboxOptions& options) {
  const Interrupts interrupts;
  session::Session session(session_options(options));
  // Standard output is the command's.
  Terminal terminal(stderr);
  TerminalFrontend frontend(terminal);
  const int status = session.run_command(options.words, frontend.turn(interrupts.token()));
  if (!session.settings().get().refused_hosts.empty())
    terminal.line("galley sandbox --allow-host HOST -- CMD lets a command reach a host.",
                  Style::dim);
  if (!options.is_temporary) show_what_is_left(terminal, session, false);
  return interrupts.token().stop_requested() ? interrupted_status : status;
}

}  // namespace galley::cli
