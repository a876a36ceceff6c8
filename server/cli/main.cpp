#include <CLI/CLI.hpp>
#include <spdlog/spdlog.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <csignal>
#include <span>

#include "acp/server.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/guest_command.hpp"
#include "cli/commands/remote_command.hpp"
#include "cli/manual_page.hpp"
#include "cli/syntax.hpp"
#include "cli/terminal/terminal.hpp"
#include "config/settings.hpp"
#include "remote/acp_relay.hpp"
#include "remote/serving.hpp"
#include "secrets/known_secrets.hpp"

namespace galley::cli {
namespace {

constexpr int usage_status = 2;

void strip_literal_marks(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    option->transform([](std::string word) {
      if (word.ends_with('\0')) word.pop_back();
      return word;
    });
  }
  for (CLI::App* command : app.get_subcommands({})) {
    strip_literal_marks(*command);
  }
}

/// CLI11 takes `[a,b]` for a list and `++` for the end of a command, and has no switch for either.
/// So such a word ends in a NUL, which no argument can hold, until it has been parsed.
void parse_literally(CLI::App& app, std::span<char*> arguments) {
  std::vector<std::string> last_first(arguments.rbegin(), arguments.rend());
  for (std::string& word : last_first) {
    if (word.ends_with(']') || word == "++") word += '\0';
  }
  strip_literal_marks(app);
  app.parse(last_first);
}

/// Parses the command line into the one action that it names.
class CommandLine {
 public:
  CommandLine() {
    app_.formatter(std::make_shared<PlainHelp>());
    app_.set_help_flag("-h,--help", "Print this help");
    app_.set_version_flag("--version", "galley " GALLEY_VERSION, "Print the version");
    add_session_options(app_, "See galley run --help. The default is agent.mode, or ask");
    app_.group("Commands");
    app_.require_subcommand(0, 1);
    add_run();
    add_draft_commands();
    add_attempts();
    add_review();
    add_publish();
    add_sessions();
    add_sandbox();
    add_guest();
    add("models", "List the models and other agents in reach", print_models)
        ->footer(
            "Galley uses ANTHROPIC_API_KEY or OPENAI_API_KEY, or a running Ollama, llama.cpp or\n"
            "LM Studio. Name others in ~/.config/galley/config.toml, and pick one with --model.\n"
            "Each agent:NAME is another coding agent, which --agent NAME runs in the draft.");
    add("setup", "Choose a model, try it and save it", set_up_model)
        ->footer("It asks for an API key, a server or a local model, and needs a terminal.");
    add_mcp();
    add_trust();
    add_doctor();
    add_build_vm();
    add_acp();
    add_remote();
    // Set last, since a command inherits the footer that its parent has at the time.
    app_.footer(
        "With no command, galley starts a conversation in the current folder.\n"
        "For one task: galley run \"fix the failing test\"\n"
        "For a command's options: galley COMMAND --help");
  }

  int run(int count, char** words) {
    const std::span all(words, static_cast<size_t>(count));
    if (count > 1 && all[1] == std::string_view("__complete"))
      return print_completions(syntax_of(app_), all.subspan(2));
    if (count == 2 && all[1] == std::string_view("__manual")) {
      print_manual_page(syntax_of(app_));
      return 0;
    }
    move_command_before_remote(all);
    // The words past the `--` are the command's own.
    const auto dashes = std::ranges::find(all, std::string_view("--"));
    if (count > 1 && all[1] == std::string_view("sandbox") && dashes != all.end()) {
      sandbox_.words.assign(dashes + 1, all.end());
      count = static_cast<int>(dashes - all.begin());
    }
    if (count > 1 && all[1] == std::string_view("guest")) count = take_guests_words(all);
    try {
      // Without the --, it helps more to say what is missing than what is too much.
      app_.get_subcommand("sandbox")->allow_extras(sandbox_.words.empty());
      parse_literally(app_, all.subspan(1, static_cast<size_t>(count) - 1));
      if (app_.got_subcommand("sandbox") && sandbox_.words.empty())
        throw CLI::RequiredError("A command after --");
    } catch (const CLI::ParseError& failure) {
      const bool is_unknown = count > 1 && words[1][0] != '-' && app_.get_subcommands().empty();
      if (!is_unknown) return app_.exit(failure) == 0 ? 0 : usage_status;
      fmt::print(stderr, "galley: {}\n", advice_on_unknown(words[1]));
      return usage_status;
    }
    run_.model = with_agent(run_.model);
    review_.model = with_agent(review_.model);
    if (action_ && !app_.parse_order().empty()) {
      fmt::print(stderr,
                 "galley: options go after the command, as in galley run --mode plan TASK\n");
      return usage_status;
    }
    return run_parsed({all.begin() + 1, all.end()});
  }

  int run_parsed(const std::vector<std::string>& words) {
    if (!action_ && !Terminal().is_interactive()) return refuse_conversation();
    if (remote_ && !is_serving_) return run_on_other_machine(words);
    if (is_serving_ && !serves_editor()) remote::hang_up_with_connection();
    return action_ ? action_() : run_conversation(run_);
  }

  /// Runs the command line that a `galley --remote` has sent from another machine.
  int serve(const std::string& encoded_call) {
    const remote::Serving serving(encoded_call);
    if (!serving.is_ready()) return 1;
    is_serving_ = run_.is_input_sent = true;
    if (const auto& input = serving.input()) run_.sent_input = {*input, serving.call().input_path};
    std::vector<std::string> words = serving.call().words;
    words.insert(words.begin(), "galley");
    std::vector<char*> pointers(words.size());
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return run(static_cast<int>(pointers.size()), pointers.data());
  }

 private:
  bool serves_editor() const { return app_.got_subcommand("acp") && !is_acp_set_up_; }

  /// An alias for `galley --remote HOST:PATH` then works with every command.
  void move_command_before_remote(std::span<char*> all) const {
    const std::string_view first = all.size() > 1 ? all[1] : "";
    const size_t next = first == "--remote" ? 3 : 2;
    if (next >= all.size() || !(first == "--remote" || first.starts_with("--remote="))) return;
    const auto is_next = [&](const CLI::App* command) { return command->get_name() == all[next]; };
    if (!app_.get_subcommands(is_next).empty()) std::rotate(&all[1], &all[next], &all[next] + 1);
  }

  int run_on_other_machine(std::vector<std::string> words) const {
    RemoteOptions options{remote::Address::parse(remote_.value_or("")), std::move(words)};
    if (serves_editor()) {
      remote::relay_acp(options.address, {.words = options.words});
      return 0;
    }
    const bool is_task = app_.got_subcommand("run");
    if (is_task) options.input = input_for(run_, {});
    options.prints_events = run_.json;
    const bool is_named =
        !run_.session_id.empty() && !run_.forks && !run_.copies_draft && !run_.is_side_chat;
    if (is_task || !action_) options.way_back = is_named ? "--session " + run_.session_id : "-c";
    options.may_be_unstored = !action_ && !run_.continues && run_.session_id.empty();
    return run_remotely(options);
  }

  void add_remote() {
    const CLI::Validator is_address(
        [](const std::string& text) -> std::string {
          try {
            remote::Address::parse(text);
            return "";
          } catch (const Error& failure) {
            return failure.what();
          }
        },
        "");
    const std::function<void(CLI::App&)> add_to = [&](CLI::App& app) {
      if (app.get_name() == "sandbox" || app.get_name() == "mcp") return;
      app.add_option_function<std::string>(
             "--remote", [this](const std::string& text) { remote_ = text; },
             "Work on this project of another machine, over ssh")
          ->type_name("HOST:PATH")
          ->check(is_address);
      if (CLI::Option* scratch = app.get_option_no_throw("--scratch"))
        scratch->excludes("--remote");
      for (CLI::App* command : app.get_subcommands({})) {
        add_to(*command);
      }
    };
    add_to(app_);
  }

  std::optional<std::string> with_agent(const std::optional<std::string>& model) const {
    if (!agent_) return model;
    return fmt::format("{}{}{}", config::guest_choice_prefix, *agent_, model ? ":" + *model : "");
  }

  int refuse_conversation() const {
    fmt::print(stderr,
               "{}\ngalley: a conversation needs a terminal. In a script, use galley run.\n",
               app_.help());
    return usage_status;
  }

  std::string advice_on_unknown(const std::string& word) const {
    const std::string fault = fmt::format("\"{}\" is not a command.", visible_line(word));
    for (const CLI::App* command : app_.get_subcommands({})) {
      if (config::edit_distance(word, command->get_name()) <= std::min<size_t>(word.size() / 2, 2))
        return fmt::format("{} Did you mean galley {}?", fault, command->get_name());
    }
    return fault + " For a task, use galley run \"TASK\". For the commands, galley --help.";
  }

  CLI::App* add(const char* name, const char* description, const std::function<int()>& action) {
    return app_.add_subcommand(name, description)->callback([this, action] { action_ = action; });
  }

  void add_acp() {
    CLI::App* app = add("acp", "Serve an editor, by the Agent Client Protocol", [this] {
      if (is_acp_set_up_) return set_up_model();
      acp::serve_stdio(run_.model);
      return 0;
    });
    app->footer("An editor starts this, and talks to it on standard input and output.");
    add_model(*app, run_.model);
    add_agent(*app);
    app->add_flag("--setup", is_acp_set_up_, "Run galley setup instead, as editors do to log in");
  }

  void add_doctor() {
    CLI::App* doctor = add("doctor", "Check this machine, and name each fix",
                           [this] { return run_doctor(doctor_); });
    CLI::Option* json = doctor->add_flag("--json", doctor_.as_json, "Print JSON lines");
    doctor
        ->add_flag("--fix", doctor_.applies_fix,
                   "Offer to apply the fix that allows user namespaces")
        ->excludes(json);
  }

  void add_build_vm() {
    add("build-vm", "Build the system that sandbox.runtime = \"vm\" boots",
        [this] { return build_vm_system(vm_packages_); })
        ->footer("It downloads Debian's packages, and needs mmdebstrap but not root.")
        ->add_option("package", vm_packages_, "A further Debian package, such as python3");
  }

  void add_run() {
    CLI::App* run =
        add("run", "Do a task in the current folder", [this] { return run_task(run_); });
    run->footer(
        "The agent works in a draft of your files, and the mode says what it may do there:\n"
        "  ask     You confirm commands, and review the changes before they land\n"
        "  draft   Commands run unasked, in the sandbox, and you review the changes\n"
        "  bypass  Commands run unasked, in the sandbox, and changes land at once, undoably\n"
        "  plan    It only reads, and ends with a plan for you to approve\n"
        "  review  It only reads, and reports what it finds\n"
        "Without a terminal, what would ask is refused, and changes wait for galley land.\n"
        "Piped input goes to the model with the task, as in: git diff | galley run \"explain\"");
    run->add_option("task", run_.words, "What to do, in your own words")->required();
    add_session_options(*run, "See below. The default is agent.mode, or ask");
    run->add_option("--image", run_.images, "Show the model this picture")
        ->type_name("FILE")
        ->allow_extra_args(false);
    run->add_flag("--stdin", run_.waits_for_input, "Wait for all of standard input, however slow");
    run->add_flag("--json", run_.json, "Print events as JSON lines, and ask nothing");
    run->add_option("--attempts", run_.attempts, "Do it in 2 to 8 drafts at once, and compare them")
        ->type_name("N")
        ->excludes("--side", "--ssh");
    run->add_option("--with", run_.attempt_models, "The next attempt's model, or agent:NAME")
        ->type_name("MODEL")
        ->allow_extra_args(false)
        ->excludes("--side", "--ssh");
  }

  void add_attempts() {
    const auto add_verb = [this](CLI::App& parent, const char* name, const char* about,
                                 int (*command)(const AttemptsOptions&)) {
      CLI::App* app = parent.add_subcommand(name, about)->callback([this, command] {
        if (!action_) action_ = [this, command] { return command(attempts_); };
      });
      add_session_id(*app, attempts_.session_id);
      return app;
    };
    CLI::App* list =
        add_verb(app_, "attempts", "Compare the attempts at a task, or pick one", compare_attempts);
    list->add_flag("--json", attempts_.json, "Print JSON lines");
    list->require_subcommand(0, 1);
    CLI::App* diff = add_verb(*list, "diff", "Print the patch from one to another", diff_attempts);
    diff->add_option("from", attempts_.number, "An attempt's number")->required();
    diff->add_option("to", attempts_.other_number, "Another attempt's number")->required();
    add_verb(*list, "pick", "Make one the session that galley land and -c take", pick_attempt)
        ->add_option("number", attempts_.number, "As galley attempts lists it")
        ->required();
  }

  /// Adds what a conversation and `galley run` have in common.
  void add_session_options(CLI::App& app, const char* about_mode) {
    one_of(app.add_option("--mode", run_.mode, about_mode),
           {"plan", "ask", "draft", "bypass", "review"});
    add_model(app, run_.model);
    add_agent(app);
    app.add_flag("--approve", run_.approves_edits, "Ask before every edit too");
    CLI::Option* scratch =
        app.add_flag("--scratch", run_.scratch, "Work in a new folder below ~/agent-workspace");
    add_roots(app, run_.more_roots)->excludes(scratch);
    add_environment(app, run_.environment);
    add_overrides(app, run_.overrides);
    add_ssh_servers(app, run_.ssh_servers);
    app.add_flag("-c,--continue", run_.continues, "Go on with this folder's latest session")
        ->excludes(scratch);
    app.add_option("--session", run_.session_id, "Go on with this session")
        ->type_name("ID")
        ->excludes(scratch);
    app.add_flag("--fork", run_.forks, "Go on in a copy of the session, in the same draft")
        ->excludes(scratch);
    app.add_flag("--side", run_.is_side_chat, "Go on in a copy that can only read")
        ->excludes(scratch);
    app.add_flag("--own-draft", run_.copies_draft, "Go on in a copy of the session and its draft")
        ->excludes(scratch)
        ->excludes("--side");
  }

  static void add_model(CLI::App& app, std::optional<std::string>& model) {
    app.add_option("--model", model, "One that galley models lists. local downloads one")
        ->type_name("NAME");
  }

  void add_agent(CLI::App& app) {
    app.add_option("--agent", agent_, "Use another agent, such as claude. --model is then its own")
        ->type_name("AGENT");
  }

  template <typename Id>
  static CLI::Option* add_session_id(CLI::App& app, Id& id) {
    return app.add_option("--session", id, "Use this session, not the folder's latest")
        ->type_name("ID");
  }

  void add_review() {
    CLI::App* app = add("review", "Review uncommitted work, changing nothing",
                        [this] { return review_code(review_); });
    app->footer("As in: galley review --base main \"the error handling\"");
    app->add_option("focus", review_.focus, "What to look at most");
    CLI::Option* base =
        app->add_option("--base", review_.base, "Review all since your branch left this one")
            ->type_name("REF");
    CLI::Option* commit = app->add_option("--commit", review_.commit, "Review one commit")
                              ->type_name("REF")
                              ->excludes(base);
    CLI::Option* draft = app->add_flag("--draft", review_.of_draft, "Review the changes that wait")
                             ->excludes(base, commit);
    add_session_id(*app, review_.session_id)->needs(draft);
    one_of(app->add_option("--format", review_.format, "The default is text"),
           {"text", "json", "sarif"});
    one_of(app->add_option("--fail-on", review_.fail_on,
                           "Exit with 4 on a finding this severe. The default is error"),
           {"error", "warning", "note", "never"});
    add_model(*app, review_.model);
    add_agent(*app);
    add_environment(*app, review_.environment);
    add_overrides(*app, review_.overrides);
  }

  void add_publish() {
    CLI::App* app = add("publish", "Push the accepted changes to a draft pull request",
                        [this] { return publish_session(publish_); });
    app->footer("It commits only what you accepted in the session, and needs git and GitHub's gh.");
    publish::Request& request = publish_.request;
    app->add_option("--title", request.title, "The title of the commit, and of a new pull request");
    CLI::Option* dry_run =
        app->add_flag("--dry-run", request.is_dry_run, "Only check, and push nothing");
    app->add_flag("--watch", request.watches, "Then wait for the pull request's checks")
        ->excludes(dry_run);
    CLI::Option* merge = app->add_flag("--merge", request.merges,
                                       "Then watch, and merge if branch protection allows")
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
    add_session_id(*app, publish_.session_id);
  }

  CLI::App* add_session_command(CLI::App& parent, const char* name, const char* description,
                                int (*command)(const SessionOptions&)) {
    // A subcommand's callback runs before its parent's.
    return parent.add_subcommand(name, description)->callback([this, command] {
      if (!action_) action_ = [this, command] { return command(sessions_); };
    });
  }

  void add_sessions() {
    CLI::App* list = add_session_command(
        app_, "sessions", "List this folder's sessions, or manage one", list_sessions);
    list->add_flag("--all", sessions_.of_all_folders, "List those of every folder");
    list->add_flag("--json", sessions_.json, "Print JSON lines");
    list->require_subcommand(0, 1);
    CLI::App* rename =
        add_session_command(*list, "rename", "Give a session a title", rename_session);
    rename->add_option("id", sessions_.id, "As galley sessions lists it")->required();
    rename->add_option("title", sessions_.title, "The new title")->required();
    CLI::App* fork = add_session_command(
        *list, "fork", "Copy a session, in the same draft, and print the new id", fork_session);
    fork->add_option("id", sessions_.id, "Without one, this folder's latest");
    fork->add_flag("--own-draft", sessions_.copies_draft, "Copy the draft too");
    add_session_command(*list, "export", "Print a session as Markdown", export_session)
        ->add_option("id", sessions_.id, "Without one, this folder's latest");
    CLI::App* remove = add_session_command(
        *list, "delete", "Delete sessions, with their drafts and undo history", delete_sessions);
    remove->add_option("ids", sessions_.ids, "As galley sessions lists them")->required();
    remove->add_flag("-f,--force", sessions_.without_asking, "Delete them even if changes wait");

    CLI::App* rewind = add_session_command(
        app_, "rewind", "Go back to before a turn, files included", rewind_session);
    rewind->add_option("turn", sessions_.turn, "Its number. Without one, the turns are listed")
        ->check(CLI::Validator(
            [](const std::string& word) {
              return parse_count(word) ? "" : "give its number, which `galley rewind` lists";
            },
            ""));
    add_session_id(*rewind, sessions_.id);
    rewind->add_flag("-y,--yes", sessions_.without_asking, "Do not ask");
  }

  static CLI::Option* add_roots(CLI::App& app, std::vector<std::string>& roots) {
    return app.add_option("--add-dir", roots, "Work in this folder too")
        ->type_name("DIR")
        ->allow_extra_args(false);
  }

  static void add_environment(CLI::App& app, std::string& environment) {
    app.add_option("--environment", environment, "Use this [environments.NAME], or none")
        ->type_name("NAME");
  }

  static void add_overrides(CLI::App& app, std::vector<std::string>& overrides) {
    app.add_option("--set", overrides, "Override a setting, as in permissions.shell=auto")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
  }

  static CLI::Option* add_ssh_servers(CLI::App& app, std::vector<std::string>& names) {
    return app.add_option("--ssh", names, "Let commands log in to [ssh.SERVER], with no undo")
        ->type_name("SERVER")
        ->allow_extra_args(false);
  }

  void add_sandbox() {
    CLI::App* app = add("sandbox", "Run one command in the sandbox, with no model",
                        [this] { return run_in_sandbox(sandbox_); });
    app->footer(
        "The command follows --, as in: galley sandbox --draft -- sed -i s/a/b/ *.c\n"
        "Without --draft or --temp, its changes land when it exits, and galley undo takes them "
        "back.");
    CLI::Option* draft = app->add_flag("--draft", sandbox_.keeps_draft,
                                       "Leave its changes for galley diff and land");
    CLI::Option* temp = app->add_flag("--temp", sandbox_.is_temporary,
                                      "Run in a fresh folder, seeing none of your files")
                            ->excludes(draft);
    add_roots(*app, sandbox_.more_roots)->excludes(temp);
    add_network(*app, sandbox_.hosts, sandbox_.forwarded_ports);
    add_environment(*app, sandbox_.environment);
    add_overrides(*app, sandbox_.overrides);
    add_ssh_servers(*app, sandbox_.ssh_servers)->excludes(temp);
  }

  static void add_network(CLI::App& app, std::vector<std::string>& hosts, std::vector<int>& ports) {
    app.add_option("--allow-host", hosts, "Let it reach this host")
        ->type_name("HOST")
        ->allow_extra_args(false);
    app.add_option("--forward", ports, "Open this port of the sandbox on this machine")
        ->type_name("PORT")
        ->allow_extra_args(false);
  }

  void add_guest() {
    CLI::App* app = add("guest", "Run another agent's own interface in a draft",
                        [this] { return run_guest(guest_); });
    app->footer(
        "As in: galley guest claude, or galley guest --mode plan -- aider --no-git\n"
        "All words after the guest's name are its own. Without a name, the guests are listed,\n"
        "or --allow-host applies to the guest that is running.");
    one_of(app->add_option("--mode", guest_.mode, "plan and review only read, and bypass lands"),
           {"plan", "ask", "draft", "bypass", "review"});
    app->add_flag("-c,--continue", guest_.continues, "Go on in the latest draft");
    app->add_flag("--resume", guest_.resumes, "The same as --continue");
    add_session_id(*app, guest_.session_id);
    app->add_flag("--login", guest_.logs_in, "Let your browser reach the ports that it opens");
    add_roots(*app, guest_.more_roots);
    add_network(*app, guest_.hosts, guest_.forwarded_ports);
    add_environment(*app, guest_.environment);
    add_overrides(*app, guest_.overrides);
    add_ssh_servers(*app, guest_.ssh_servers);
  }

  /// Returns how many words are Galley's own: those before the guest's name, or before a `--`.
  int take_guests_words(std::span<char*> all) {
    size_t own = 2;
    while (own < all.size() && all[own][0] == '-' && all[own] != std::string_view("--")) {
      const CLI::Option* option = app_.get_subcommand("guest")->get_option_no_throw(all[own]);
      own += option != nullptr && option->get_items_expected_min() > 0 ? 2 : 1;
    }
    own = std::min(own, all.size());
    guest_.is_command = own < all.size() && all[own] == std::string_view("--");
    const auto theirs = all.subspan(guest_.is_command ? own + 1 : own);
    guest_.words.assign(theirs.begin(), theirs.end());
    return static_cast<int>(own);
  }

  void add_mcp() {
    CLI::App* mcp = app_.add_subcommand("mcp", "Log in to a remote MCP server, or out of it");
    mcp->require_subcommand(1);
    const auto add_verb = [&](const char* verb, const char* about, auto command) {
      CLI::App* app = mcp->add_subcommand(verb, about)->callback([this, command] {
        action_ = [this, command] { return command(login_); };
      });
      app->add_option("name", login_.name, "The server's name in your settings")->required();
      return app;
    };
    add_verb("login", "Log in with your browser", log_in_to_server)
        ->add_flag("--no-browser", login_.without_browser, "Only print the address to open");
    add_verb("logout", "Delete and revoke the server's tokens", log_out_of_server);
  }

  void add_trust() {
    CLI::App* app = add("trust", "Trust the project's settings, .mcp.json and devcontainer",
                        [this] { return trust_project(trust_); });
    app->footer(
        "Until you trust it, a project's file can only tighten them. An edit ends the trust.");
    CLI::Option* yes = app->add_flag("-y,--yes", trust_.without_asking, "Do not ask");
    app->add_flag("--revoke", trust_.revokes, "End the trust")->excludes(yes);
  }

  CLI::App* add_draft_command(const char* name, const char* description,
                              int (*command)(const DraftOptions&)) {
    CLI::App* app = add(name, description, [this, command] { return command(draft_); });
    add_session_id(*app, draft_.session_id);
    if (command != undo_landing && command != redo_reversal && command != print_status)
      app->add_option("paths", draft_.paths, "Only these files or folders")->type_name("PATH");
    return app;
  }

  void add_check_command() {
    CLI::App* app = add_draft_command(
        "check", "Run the checks on your files plus the changes that wait", check_changes);
    app->footer(
        "[checks] in the settings names them. They run in the sandbox, on a throwaway draft.");
    app->add_flag("--ignored", draft_.with_ignored, "Include git-ignored output");
    CLI::Option* save =
        app->add_flag("--save", draft_.saves_checks, "Only save the suggested checks");
    app->add_flag("--send", draft_.sends_failures, "Only leave the last failure for the agent")
        ->excludes(save);
  }

  void add_draft_commands() {
    add_draft_command("status", "Show the session, what waits and what can be undone",
                      print_status);
    add_draft_command("diff", "Print the changes that wait for review, as a patch", print_diff)
        ->add_flag("--stat", draft_.shows_stat, "Only count the lines of each change");
    add_check_command();
    CLI::App* land =
        add_draft_command("land", "Put the changes that wait into your files", land_changes);
    CLI::Option* patch = land->add_flag("-p,--patch", draft_.interactive, "Choose hunk by hunk");
    land->add_flag("--ignored", draft_.with_ignored, "Land git-ignored output too")
        ->excludes(patch);
    land->add_flag("--check", draft_.requires_checks,
                   "Land only if the checks pass on exactly that");
    add_draft_command("discard", "Drop the changes that wait", discard_changes)
        ->footer("galley restore brings them back.");
    add_draft_command("undo", "Take back the last landing", undo_landing)
        ->footer(
            "Its changes wait for review again, and galley redo lands them again.\n"
            "Repeat it to go further back. Your own edits since then are kept.")
        ->add_flag("--skip", draft_.skip_conflicts,
                   "Pass over the files that you have changed since");
    add_draft_command("redo", "Take back the last undo or rewind", redo_reversal)
        ->footer("Repeat it to go further. Your own edits since then are kept.")
        ->add_flag("--skip", draft_.skip_conflicts,
                   "Pass over the files that you have changed since");
    add_draft_command("restore", "Bring back what was last rejected or discarded", restore_changes)
        ->footer("It comes back to the draft, and waits for review. Repeat it to go further back.");
  }

  CLI::App app_{
      "Galley, a coding agent.\nNothing that it does reaches your files until you accept it.\n",
      "galley"};
  std::function<int()> action_;
  RunOptions run_;
  std::optional<std::string> agent_;
  DraftOptions draft_;
  AttemptsOptions attempts_;
  SandboxOptions sandbox_;
  GuestOptions guest_;
  TrustOptions trust_;
  LoginOptions login_;
  ReviewOptions review_;
  PublishOptions publish_;
  SessionOptions sessions_;
  DoctorOptions doctor_;
  std::vector<std::string> vm_packages_;
  bool is_acp_set_up_ = false;
  std::optional<std::string> remote_;
  /// This is the machine that `remote_` names.
  bool is_serving_ = false;
};

}  // namespace
}  // namespace galley::cli

int main(int count, char** words) {
#ifdef __GLIBC__
  // Each turn has a new thread, and glibc would spread their memory over arenas that never shrink.
  ::mallopt(M_ARENA_MAX, 1);
#endif
  try {
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    galley::secrets::start_masked_log("galley");
    spdlog::set_pattern("galley: %v");
    if (count == 3 && words[1] == galley::remote::serving_command)
      return galley::cli::CommandLine().serve(words[2]);
    return galley::cli::CommandLine().run(count, words);
  } catch (const std::exception& failure) {
    std::cerr << "galley: " << galley::make_visible(failure.what()) << '\n';
    return 1;
  }
}
