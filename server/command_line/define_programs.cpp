#include "command_line/definitions.hpp"
#include "command_line/options.hpp"

namespace galley::command_line {

void define_sandbox(CLI::App& program, Arguments& arguments) {
  cli::SandboxOptions& options = arguments.sandbox;
  CLI::App* app =
      add_command(program, arguments, "sandbox", "Run one command in the sandbox, with no model",
                  [&options] { return cli::run_in_sandbox(options); });
  app->footer(
      "The command follows --, as in: galley sandbox --draft -- sed -i s/a/b/ *.c\n"
      "Without --draft or --temp, its changes land when it exits, and galley undo takes them "
      "back.\nTo run one in the latest session's draft, use galley guest -c -- CMD.");
  CLI::Option* draft =
      app->add_flag("--draft", options.keeps_draft, "Leave its changes for galley diff and land");
  CLI::Option* temp = app->add_flag("--temp", options.is_temporary,
                                    "Run in a fresh folder, seeing none of your files")
                          ->excludes(draft);
  add_roots(*app, options.workspace.more_roots)->excludes(temp);
  add_network(*app, options.workspace);
  add_environment(*app, options.workspace.environment);
  add_overrides(*app, options.workspace.overrides);
  add_ssh_servers(*app, options.workspace.ssh_servers)->excludes(temp);
}

void define_guest(CLI::App& program, Arguments& arguments) {
  cli::GuestOptions& options = arguments.guest;
  CLI::App* app =
      add_command(program, arguments, "guest", "Run another agent's own interface in a draft",
                  [&options] { return cli::run_guest(options); });
  app->footer(
      "As in: galley guest claude, or galley guest --mode plan -- aider --no-git\n"
      "All words after the guest's name are its own. Without a name, the guests are listed,\n"
      "or --allow-host applies to the guest that is running.");
  add_mode(*app, options.mode, "plan and review only read, and bypass lands");
  app->add_flag("-c,--continue", options.continues, "Go on in the latest draft");
  app->add_flag("--resume", options.resumes, "The same as --continue");
  add_session_id(*app, options.session_id);
  app->add_flag("--login", options.logs_in, "Let your browser reach the ports that it opens");
  add_roots(*app, options.workspace.more_roots);
  add_network(*app, options.workspace);
  add_environment(*app, options.workspace.environment);
  add_overrides(*app, options.workspace.overrides);
  add_ssh_servers(*app, options.workspace.ssh_servers);
}

}  // namespace galley::command_line
