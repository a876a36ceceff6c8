#include "command_line/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands/remote_command.hpp"
#include "cli/terminal/terminal.hpp"
#include "command_line/definitions.hpp"
#include "command_line/manual_page.hpp"
#include "command_line/options.hpp"
#include "command_line/syntax.hpp"
#include "config/config.hpp"
#include "remote/acp_relay.hpp"
#include "remote/serving.hpp"

namespace galley::command_line {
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
    app_.formatter(help_formatter());
    app_.set_help_flag("-h,--help", "Print this help");
    app_.set_version_flag("--version", "galley " GALLEY_VERSION, "Print the version");
    add_session_options(app_, arguments_,
                        "See galley run --help. The default is agent.mode, or ask");
    app_.group("Commands");
    app_.require_subcommand(0, 1);
    define_run(app_, arguments_);
    define_draft_commands(app_, arguments_);
    define_attempts(app_, arguments_);
    define_review(app_, arguments_);
    define_publish(app_, arguments_);
    define_sessions(app_, arguments_);
    define_sandbox(app_, arguments_);
    define_guest(app_, arguments_);
    define_models_and_setup(app_, arguments_);
    define_mcp(app_, arguments_);
    define_trust(app_, arguments_);
    define_doctor(app_, arguments_);
    define_build_vm(app_, arguments_);
    define_acp(app_, arguments_);
    add_remote(app_, arguments_.remote);
    // Set last, since a command inherits the footer that its parent has at the time.
    app_.footer(
        "With no command, galley starts a conversation in the current folder.\n"
        "For one task: galley run \"fix the failing test\"\n"
        "For a command's options: galley COMMAND --help");
  }

  int run(std::span<char*> all) {
    size_t count = all.size();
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
      arguments_.sandbox.words.assign(dashes + 1, all.end());
      count = static_cast<size_t>(dashes - all.begin());
    }
    if (count > 1 && all[1] == std::string_view("guest")) count = take_guests_words(all);
    try {
      // Without the --, it helps more to say what is missing than what is too much.
      app_.get_subcommand("sandbox")->allow_extras(arguments_.sandbox.words.empty());
      parse_literally(app_, all.subspan(1, count - 1));
      if (app_.got_subcommand("sandbox") && arguments_.sandbox.words.empty())
        throw CLI::RequiredError("A command after --");
    } catch (const CLI::ParseError& failure) {
      const bool is_unknown = count > 1 && all[1][0] != '-' && app_.get_subcommands().empty();
      if (!is_unknown) return app_.exit(failure) == 0 ? 0 : usage_status;
      fmt::print(stderr, "galley: {}\n", advice_on_unknown(all[1]));
      return usage_status;
    }
    arguments_.run.model = with_agent(arguments_.run.model);
    arguments_.review.model = with_agent(arguments_.review.model);
    if (arguments_.action && !app_.parse_order().empty()) {
      fmt::print(stderr,
                 "galley: options go after the command, as in galley run --mode plan TASK\n");
      return usage_status;
    }
    return run_parsed({all.begin() + 1, all.end()});
  }

  /// Runs the command line that a `galley --remote` has sent from another machine.
  int serve(const std::string& encoded_call) {
    const remote::Serving serving(encoded_call);
    if (!serving.is_ready()) return 1;
    is_serving_ = arguments_.run.is_input_sent = true;
    if (const auto& input = serving.input())
      arguments_.run.sent_input = {*input, serving.call().input_path};
    std::vector<std::string> words = serving.call().words;
    words.insert(words.begin(), "galley");
    std::vector<char*> pointers(words.size());
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return run(pointers);
  }

 private:
  int run_parsed(const std::vector<std::string>& words) {
    if (!arguments_.action && !cli::Terminal().is_interactive()) return refuse_conversation();
    if (arguments_.remote && !is_serving_) return run_on_other_machine(words);
    if (is_serving_ && !serves_editor()) remote::hang_up_with_connection();
    return arguments_.action ? arguments_.action() : cli::run_conversation(arguments_.run);
  }

  bool serves_editor() const {
    return app_.got_subcommand("acp") && !arguments_.sets_up_instead_of_acp;
  }

  /// An alias for `galley --remote HOST:PATH` then works with every command.
  void move_command_before_remote(std::span<char*> all) const {
    const std::string_view first = all.size() > 1 ? all[1] : "";
    const size_t next = first == "--remote" ? 3 : 2;
    if (next >= all.size() || !(first == "--remote" || first.starts_with("--remote="))) return;
    const auto is_next = [&](const CLI::App* command) { return command->get_name() == all[next]; };
    if (!app_.get_subcommands(is_next).empty()) std::rotate(&all[1], &all[next], &all[next] + 1);
  }

  int run_on_other_machine(std::vector<std::string> words) const {
    cli::RemoteOptions options{remote::Address::parse(arguments_.remote.value_or("")),
                               std::move(words)};
    if (serves_editor()) {
      remote::relay_acp(options.address, {.words = options.words});
      return 0;
    }
    const cli::RunOptions& given = arguments_.run;
    const bool is_task = app_.got_subcommand("run");
    if (is_task) options.input = cli::input_for(given, {});
    options.prints_events = given.json;
    const bool is_named =
        !given.session_id.empty() && !given.forks && !given.copies_draft && !given.is_side_chat;
    if (is_task || !arguments_.action)
      options.resume_options = is_named ? "--session " + given.session_id : "-c";
    options.may_be_unstored = !arguments_.action && !given.continues && given.session_id.empty();
    return cli::run_remotely(options);
  }

  std::optional<std::string> with_agent(const std::optional<std::string>& model) const {
    if (!arguments_.agent) return model;
    return fmt::format("{}{}{}", config::guest_choice_prefix, *arguments_.agent,
                       model ? ":" + *model : "");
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
      if (edit_distance(word, command->get_name()) <= std::min<size_t>(word.size() / 2, 2))
        return fmt::format("{} Did you mean galley {}?", fault, command->get_name());
    }
    return fault + " For a task, use galley run \"TASK\". For the commands, galley --help.";
  }

  /// Returns how many words are Galley's own: those before the guest's name, or before a `--`.
  size_t take_guests_words(std::span<char*> all) {
    size_t own = 2;
    while (own < all.size() && all[own][0] == '-' && all[own] != std::string_view("--")) {
      const CLI::Option* option = app_.get_subcommand("guest")->get_option_no_throw(all[own]);
      own += option != nullptr && option->get_items_expected_min() > 0 ? 2 : 1;
    }
    own = std::min(own, all.size());
    arguments_.guest.is_command = own < all.size() && all[own] == std::string_view("--");
    const auto theirs = all.subspan(arguments_.guest.is_command ? own + 1 : own);
    arguments_.guest.words.assign(theirs.begin(), theirs.end());
    return own;
  }

  CLI::App app_{
      "Galley, a coding agent.\nNothing that it does reaches your files until you accept it.\n",
      "galley"};
  Arguments arguments_;
  /// This process runs on the machine that `--remote` names.
  bool is_serving_ = false;
};

}  // namespace

int run(std::span<char*> words) {
  if (words.size() == 3 && words[1] == remote::serving_command)
    return CommandLine().serve(words[2]);
  return CommandLine().run(words);
}

}  // namespace galley::command_line
