#include "command_line/definitions.hpp"
#include "command_line/options.hpp"

namespace galley::command_line {
namespace {

CLI::App* add_draft_command(CLI::App& program, Arguments& arguments, const char* name,
                            const char* description, int (*command)(const cli::DraftOptions&)) {
  CLI::App* app = add_command(program, arguments, name, description,
                              [&arguments, command] { return command(arguments.draft); });
  add_session_id(*app, arguments.draft.session_id);
  if (command != cli::undo_landing && command != cli::redo_reversal && command != cli::print_status)
    app->add_option("paths", arguments.draft.paths, "Only these files or folders")
        ->type_name("PATH");
  return app;
}

void define_check(CLI::App& program, Arguments& arguments) {
  cli::DraftOptions& options = arguments.draft;
  CLI::App* app = add_draft_command(program, arguments, "check",
                                    "Run the checks on your files plus the changes that wait",
                                    cli::check_changes);
  app->footer(
      "[checks] in the settings names them. They run in the sandbox, on a throwaway draft.");
  app->add_flag("--ignored", options.with_ignored, "Include git-ignored output");
  CLI::Option* save =
      app->add_flag("--save", options.saves_checks, "Only save the suggested checks");
  app->add_flag("--send", options.sends_failures, "Only leave the last failure for the agent")
      ->excludes(save);
}

}  // namespace

void define_draft_commands(CLI::App& program, Arguments& arguments) {
  cli::DraftOptions& options = arguments.draft;
  add_draft_command(program, arguments, "status",
                    "Show the session, what waits and what can be undone", cli::print_status);
  add_draft_command(program, arguments, "diff",
                    "Print the changes that wait for review, as a patch", cli::print_diff)
      ->add_flag("--stat", options.shows_stat, "Only count the lines of each change");
  define_check(program, arguments);
  CLI::App* land = add_draft_command(
      program, arguments, "land", "Put the changes that wait into your files", cli::land_changes);
  CLI::Option* patch = land->add_flag("-p,--patch", options.interactive, "Choose hunk by hunk");
  land->add_flag("--ignored", options.with_ignored, "Land git-ignored output too")->excludes(patch);
  land->add_flag("--check", options.requires_checks,
                 "Land only if the checks pass on exactly that");
  add_draft_command(program, arguments, "discard", "Drop the changes that wait",
                    cli::discard_changes)
      ->footer("galley restore brings them back.");
  add_draft_command(program, arguments, "undo", "Take back the last landing", cli::undo_landing)
      ->footer(
          "Its changes wait for review again, and galley redo lands them again.\n"
          "Repeat it to go further back. Your own edits since then are kept.")
      ->add_flag("--skip", options.skip_conflicts,
                 "Pass over the files that you have changed since");
  add_draft_command(program, arguments, "redo", "Take back the last undo or rewind",
                    cli::redo_reversal)
      ->footer("Repeat it to go further. Your own edits since then are kept.")
      ->add_flag("--skip", options.skip_conflicts,
                 "Pass over the files that you have changed since");
  add_draft_command(program, arguments, "restore", "Bring back what was last rejected or discarded",
                    cli::restore_changes)
      ->footer("It comes back to the draft, and waits for review. Repeat it to go further back.");
}

void define_publish(CLI::App& program, Arguments& arguments) {
  CLI::App* app = add_command(program, arguments, "publish",
                              "Push the accepted changes to a draft pull request",
                              [&arguments] { return cli::publish_session(arguments.publish); });
  app->footer("It commits only what you accepted in the session, and needs git and GitHub's gh.");
  publish::Request& request = arguments.publish.request;
  app->add_option("--title", request.title, "The title of the commit, and of a new pull request");
  CLI::Option* dry_run =
      app->add_flag("--dry-run", request.is_dry_run, "Only check, and push nothing");
  app->add_flag("--watch", request.watches, "Then wait for the pull request's checks")
      ->excludes(dry_run);
  CLI::Option* merge =
      app->add_flag("--merge", request.merges, "Then watch, and merge if branch protection allows")
          ->excludes(dry_run);
  one_of(app->add_option("--method", request.method, "How --merge merges"),
         {"merge", "squash", "rebase"})
      ->needs(merge);
  app->add_flag("--new", request.starts_anew, "Start another branch and pull request");
  app->add_option("--skip", request.skipped, "Leave out this file or folder")
      ->type_name("PATH")
      ->allow_extra_args(false);
  app->add_option("--repo", request.repository,
                  "Publish this folder's repository, if the session has several")
      ->type_name("DIR");
  add_session_id(*app, arguments.publish.session_id);
}

}  // namespace galley::command_line
