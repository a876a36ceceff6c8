#include "command_line/definitions.hpp"
#include "command_line/options.hpp"

namespace galley::command_line {

void define_run(CLI::App& program, Arguments& arguments) {
  cli::RunOptions& options = arguments.run;
  CLI::App* run = add_command(program, arguments, "run", "Do a task in the current folder",
                              [&options] { return cli::run_task(options); });
  run->footer(
      "The agent works in a draft of your files, and the mode says what it may do there:\n"
      "  ask     You confirm commands, and review the changes before they land\n"
      "  draft   Commands run unasked, in the sandbox, and you review the changes\n"
      "  bypass  Commands run unasked, in the sandbox, and changes land at once, undoably\n"
      "  plan    It only reads, and ends with a plan for you to approve\n"
      "  review  It only reads, and reports what it finds\n"
      "Without a terminal, what would ask is refused, and changes wait for galley land.\n"
      "Piped input goes to the model with the task, as in: git diff | galley run \"explain\"");
  run->add_option("task", options.words, "What to do, in your own words")->required();
  add_session_options(*run, arguments, "See below. The default is agent.mode, or ask");
  run->add_option("--image", options.images, "Show the model this picture")
      ->type_name("FILE")
      ->allow_extra_args(false);
  run->add_flag("--stdin", options.waits_for_input, "Wait for all of standard input, however slow");
  run->add_flag("--json", options.json, "Print events as JSON lines, and ask nothing");
  run->add_option("--attempts", options.attempts,
                  "Do it in 2 to 8 drafts at once, and compare them")
      ->type_name("N")
      ->excludes("--side", "--ssh");
  run->add_option("--with", options.attempt_models, "The next attempt's model, or agent:NAME")
      ->type_name("MODEL")
      ->allow_extra_args(false)
      ->excludes("--side", "--ssh");
}

void define_attempts(CLI::App& program, Arguments& arguments) {
  cli::AttemptsOptions& options = arguments.attempts;
  const auto add_verb = [&](CLI::App& parent, const char* name, const char* about,
                            int (*command)(const cli::AttemptsOptions&)) {
    CLI::App* app = add_command(parent, arguments, name, about,
                                [&options, command] { return command(options); });
    add_session_id(*app, options.session_id);
    return app;
  };
  CLI::App* list = add_verb(program, "attempts", "Compare the attempts at a task, or pick one",
                            cli::compare_attempts);
  list->add_flag("--json", options.json, "Print JSON lines");
  list->require_subcommand(0, 1);
  CLI::App* diff =
      add_verb(*list, "diff", "Print the patch from one to another", cli::diff_attempts);
  diff->add_option("from", options.number, "An attempt's number")->required();
  diff->add_option("to", options.other_number, "Another attempt's number")->required();
  add_verb(*list, "pick", "Make one the session that galley land and -c take", cli::pick_attempt)
      ->add_option("number", options.number, "As galley attempts lists it")
      ->required();
}

void define_review(CLI::App& program, Arguments& arguments) {
  cli::ReviewOptions& options = arguments.review;
  CLI::App* app =
      add_command(program, arguments, "review", "Review uncommitted work, changing nothing",
                  [&options] { return cli::review_code(options); });
  app->footer("As in: galley review --base main \"the error handling\"");
  app->add_option("focus", options.focus, "What to look at most");
  CLI::Option* base =
      app->add_option("--base", options.base, "Review all since your branch left this one")
          ->type_name("REF");
  CLI::Option* commit = app->add_option("--commit", options.commit, "Review one commit")
                            ->type_name("REF")
                            ->excludes(base);
  CLI::Option* draft = app->add_flag("--draft", options.of_draft, "Review the changes that wait")
                           ->excludes(base, commit);
  add_session_id(*app, options.session_id)->needs(draft);
  one_of(app->add_option("--format", options.format, "The default is text"),
         {"text", "json", "sarif"});
  one_of(app->add_option("--fail-on", options.fail_on,
                         "Exit with 4 on a finding this severe. The default is error"),
         {"error", "warning", "note", "never"});
  add_model(*app, options.model);
  add_agent(*app, arguments.agent);
  add_environment(*app, options.environment);
  add_overrides(*app, options.overrides);
}

}  // namespace galley::command_line
